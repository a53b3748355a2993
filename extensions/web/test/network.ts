import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";

/** What lies between a phone and the host: a link that can fail, and then nginx, which adds TLS. */
export class Network {
  url = "";
  /** While set, what the host sends is lost. */
  losesReplies = false;
  private isDown = false;
  private nginx?: ChildProcess;
  private readonly sockets = new Set<Socket>();
  private readonly link = createServer((phone) => this.forward(phone));

  constructor(private readonly folder: string) {}

  async start(target: string): Promise<void> {
    await once(this.link.listen(0, "127.0.0.1"), "listening");
    this.url = `https://phone.localhost:${(this.link.address() as AddressInfo).port}`;
    const certificate =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem -out cert.pem";
    execFileSync("openssl", certificate.split(" "), { cwd: this.folder, stdio: "ignore" });
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path .;`);
    // The location is the one in docs/web.md.
    const config = `daemon off; master_process off; user root root; pid nginx.pid; events {}
      http { access_log off; ${temporary.join(" ")} server {
        listen unix:${this.folder}/nginx.sock ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / {
          proxy_pass ${target};
          proxy_http_version 1.1;
          proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection $http_connection;
        }
      } }`;
    writeFileSync(join(this.folder, "nginx.conf"), config);
    this.nginx = spawn("nginx", ["-p", this.folder, "-c", "nginx.conf", "-e", "nginx.log"], { stdio: "inherit" });
  }

  cut(): void {
    this.isDown = true;
    for (const socket of this.sockets) socket.destroy();
  }

  mend(): void {
    this.isDown = this.losesReplies = false;
  }

  stop(): void {
    this.cut();
    this.link.close();
    this.nginx?.kill();
  }

  private forward(phone: Socket): void {
    if (this.isDown) return void phone.destroy();
    const proxy = connect(join(this.folder, "nginx.sock"));
    phone.pipe(proxy);
    proxy.on("data", (data) => this.losesReplies || phone.write(data));
    for (const [one, other] of [
      [phone, proxy],
      [proxy, phone],
    ] as const) {
      this.sockets.add(one);
      one.on("error", () => undefined).on("close", () => this.sockets.delete(one) && other.end());
    }
  }
}
