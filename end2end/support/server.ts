// The built program, run on loopback with a data folder and a resolver of its own.

import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

const program =
  process.env.CYBERSCAPE ?? resolve(import.meta.dirname, "../../target/debug/cyberscape");

export class Server {
  readonly data: string = mkdtempSync(join(tmpdir(), "cyberscape-"));
  url = "";
  /** What the latest start wrote to standard output and standard error. */
  output = "";
  private process: ChildProcess | undefined;
  private readonly env: NodeJS.ProcessEnv;
  private ownerToken: string | undefined;

  constructor(resolver: string) {
    this.env = { ...process.env, CYBERSCAPE_DATA: this.data, CYBERSCAPE_RESOLVER: resolver };
  }

  /** A later start takes the same port, so that open pages reconnect. */
  async start(...options: string[]): Promise<void> {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const child = spawn(program, ["serve", "--no-open", "--listen", listen, ...options], {
      env: this.env,
    });
    this.process = child;
    this.output = "";
    await new Promise<void>((started, failed) => {
      const read = (chunk: Buffer): void => {
        this.output += chunk.toString();
        const announced = /Cyberscape is at (\S+)\n/.exec(this.output);
        this.url ||= announced?.[1] ?? "";
        if (announced || this.output.includes("waiting for the database")) started();
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("error", failed);
      child.on("exit", () => failed(new Error(`the server ended:\n${this.output}`)));
    });
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    if (this.process?.kill(signal)) await once(this.process, "exit");
  }

  async remove(): Promise<void> {
    await this.stop("SIGKILL");
    rmSync(this.data, { recursive: true, force: true });
  }

  /** Runs another command on the same data, and returns what it prints. */
  async run(...command: string[]): Promise<string> {
    return (await promisify(execFile)(program, command, { env: this.env })).stdout.trim();
  }

  /** Calls the REST API as the owner, or with `token`. Fails on an error status. */
  async api<T>(method: string, path: string, body?: unknown, token?: string): Promise<T> {
    this.ownerToken ??= await this.run("token");
    const reply = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${token ?? this.ownerToken}` },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${text}`);
    return JSON.parse(text || "null") as T;
  }
}
