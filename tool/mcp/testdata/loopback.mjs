// Preloaded into server-everything, which would listen on every interface:
// it listens on loopback instead, and prints its port.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port) {
  return listen.call(this, Number(port), "127.0.0.1", () => console.log(`port ${this.address().port}`));
};
