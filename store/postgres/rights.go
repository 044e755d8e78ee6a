package postgres

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

// object is one of our tables or functions. Its fields are SQL, with names quoted.
type object struct {
	// kind is TABLE or FUNCTION.
	kind string
	name string
	// target is the name with its schema and, for a function, its parameters.
	target string
	owner  string
	grants []grant
}

// grant is one privilege of one role, or of PUBLIC.
type grant struct {
	Privilege, Role string
	Grantable       bool
}

const selectObjects = `
	SELECT kind, name, target, owner::regrole::text, (
		SELECT coalesce(json_agg(json_build_object(
			'privilege', privilege_type,
			'role', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
			'grantable', is_grantable)), '[]')
		FROM aclexplode(acl))
	FROM (
		SELECT 'TABLE', relname, relnamespace, oid::regclass::text,
			relowner, coalesce(relacl, acldefault('r', relowner))
		FROM pg_class WHERE relkind = 'r'
		UNION ALL
		SELECT 'FUNCTION', proname, pronamespace, oid::regprocedure::text,
			proowner, coalesce(proacl, acldefault('f', proowner))
		FROM pg_proc
	) o (kind, name, namespace, target, owner, acl)
	WHERE namespace = (SELECT oid FROM pg_namespace WHERE nspname = $1) AND starts_with(name, 'legion_')`

func (m *migration) objects(ctx context.Context) (all []object, err error) {
	err = m.each(ctx, func(rows pgx.Rows) error {
		var o object
		err := rows.Scan(&o.kind, &o.name, &o.target, &o.owner, &o.grants)
		all = append(all, o)
		return err
	}, selectObjects, m.schema)
	return all, err
}

var versionInName = regexp.MustCompile(`^legion_(v[0-9]+_)?`)

// job names an object without its version, as in "FUNCTION commit". It pairs a new object with the one it replaces.
func (o object) job() string { return o.kind + " " + versionInName.ReplaceAllString(o.name, "") }

// usualJob names, for each kind, an object that every runtime must be able to use.
var usualJob = map[string]string{"TABLE": "TABLE agents", "FUNCTION": "FUNCTION commit"}

// keepingRights runs migrate, and gives each object that it creates the owner and the grants of the
// one that it replaces. An object that replaces none gets those of [usualJob]. So no role gains or
// loses access, whoever runs the upgrade and whatever their default privileges are.
func (m *migration) keepingRights(ctx context.Context, migrate func() error) error {
	before, err := m.objects(ctx)
	if err != nil {
		return err
	}
	if err := migrate(); err != nil {
		return err
	}
	after, err := m.objects(ctx)
	if err != nil {
		return err
	}
	existed := map[string]bool{}
	byJob := map[string]object{}
	for _, o := range before {
		existed[o.target] = true
		byJob[o.job()] = o
	}
	var script strings.Builder
	for _, o := range after {
		if existed[o.target] {
			continue
		}
		model, replaces := byJob[o.job()]
		if !replaces {
			model = byJob[usualJob[o.kind]]
		}
		o.copyRights(model, &script)
	}
	_, err = m.tx.Exec(ctx, script.String())
	return err
}

// copyRights writes the SQL that gives o the owner and the grants of model, and no others.
func (o object) copyRights(model object, script *strings.Builder) {
	on := o.kind + " " + o.target
	for _, g := range o.grants {
		fmt.Fprintf(script, "REVOKE ALL ON %s FROM %s;\n", on, g.Role)
	}
	if o.owner != model.owner {
		fmt.Fprintf(script, "ALTER %s OWNER TO %s;\n", on, model.owner)
	}
	for _, g := range model.grants {
		option := ""
		if g.Grantable {
			option = " WITH GRANT OPTION"
		}
		fmt.Fprintf(script, "GRANT %s ON %s TO %s%s;\n", g.Privilege, on, g.Role, option)
	}
}
