store: sqlite:helpdesk.db
recovery: true

server:
  # Your sign-in service gives each user a token, whose claim org names their tenant.
  jwt: {secret: "${JWT_SECRET}", tenant_claim: org}

tenants:
  running_turns: 2
  spend: {usd: 0.01, window: 1h}
  own:
    acme: {running_turns: 20, spend: {usd: 50, window: 24h}}
