// A DNS server on loopback, so that no test looks a name up anywhere else.

import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";

const HEADER_BYTES = 12;
const TYPE_A = 1;

export class Dns {
  /** Name to IPv4 address. */
  readonly names = new Map<string, string>();
  /** Gives the address of a name that is not in `names`, if set. */
  otherwise: ((name: string) => string) | undefined;
  private readonly socket: Socket = createSocket("udp4", (query, from) =>
    this.socket.send(this.answer(query), from.port, from.address),
  );

  /** Returns the address for `--resolver`. */
  async start(): Promise<string> {
    await once(this.socket.bind(0, "127.0.0.1"), "listening");
    return `127.0.0.1:${this.socket.address().port}`;
  }

  stop(): void {
    this.socket.close();
  }

  private answer(query: Buffer): Buffer {
    const labels: string[] = [];
    let at = HEADER_BYTES;
    for (; query[at]; at += query[at] + 1)
      labels.push(query.toString("ascii", at + 1, at + 1 + query[at]));
    const name = labels.join(".").toLowerCase();
    const address = this.names.get(name) ?? this.otherwise?.(name);
    const found = address !== undefined && query.readUInt16BE(at + 1) === TYPE_A;
    const header = [
      query[0],
      query[1],
      0x81,
      address ? 0x80 : 0x83,
      0,
      1,
      0,
      Number(found),
      0,
      0,
      0,
      0,
    ];
    // A pointer to the question's name, type A, class IN, a TTL of 0, and four bytes.
    const record = found
      ? [0xc0, HEADER_BYTES, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...address.split(".").map(Number)]
      : [];
    return Buffer.from([...header, ...query.subarray(HEADER_BYTES, at + 5), ...record]);
  }
}
