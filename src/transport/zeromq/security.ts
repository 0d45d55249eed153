import { type Context, curveKeyPair, type Dealer, Reply, type Router } from "zeromq";
import { receiveOrTimeOut } from "./reader.ts";

/**
 * Who may connect to a rank over TCP. Each rank makes its own credentials and publishes a token to the others.
 * A token opens only its own rank's door, so a connection that lands on the wrong rank fails too.
 */
export interface Security {
  readonly token: string;
  guard(inbox: Router): void;
  logIn(socket: Dealer, peerToken: string): void;
  admits(credentials: readonly Buffer[], tokens: ReadonlySet<string>): boolean;
}

/** Encrypts with CURVE. The token is a public key: the secret one never leaves the process. */
export function encrypted(): Security {
  const { publicKey, secretKey } = curveKeyPair();
  return {
    token: publicKey,
    guard: (inbox) => Object.assign(inbox, { curveServer: true, curveSecretKey: secretKey }),
    logIn: (socket, peerToken) =>
      Object.assign(socket, { curveServerKey: peerToken, curvePublicKey: publicKey, curveSecretKey: secretKey }),
    admits: ([key], tokens) => key?.length === 32 && tokens.has(toZ85(key)),
  };
}

/** Encrypts nothing. The token is a password. */
export function plaintext(): Security {
  const password = curveKeyPair().secretKey;
  return {
    token: password,
    guard: (inbox) => Object.assign(inbox, { plainServer: true }),
    logIn: (socket, peerToken) => Object.assign(socket, { plainUsername: "tutti", plainPassword: peerToken }),
    admits: ([, offered]) => offered?.toString() === password,
  };
}

const Z85_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

/** ZeroMQ hands out keys in Z85 and presents them in binary, and zeromq.js exports neither conversion. */
function toZ85(key: Buffer): string {
  let text = "";
  for (let offset = 0; offset < key.length; offset += 4) {
    const word = key.readUInt32BE(offset);
    for (let place = 4; place >= 0; place--) text += Z85_DIGITS[Math.floor(word / 85 ** place) % 85];
  }
  return text;
}

/** Rules on logins for ZeroMQ, by its authentication protocol (ZAP). Without a handler it would accept anybody. */
export class Doorkeeper {
  private readonly socket: Reply;

  constructor(context: Context, inbox: Router, security: Security) {
    this.socket = new Reply({ context, linger: 0 });
    this.socket.bindSync("inproc://zeromq.zap.01");
    // With the domain enforced, a missing handler refuses everybody. That is what shuts the door in `close`.
    Object.assign(inbox, { zapDomain: "tutti", zapEnforceDomain: true });
    security.guard(inbox);
  }

  async serve(admits: (credentials: Buffer[]) => boolean): Promise<void> {
    while (!this.socket.closed) {
      const request = await receiveOrTimeOut(this.socket);
      if (request === undefined || this.socket.closed) return;
      const [version, id, , , , , ...credentials] = request;
      await this.socket.send([version!, id!, admits(credentials) ? "200" : "400", "", "", ""]);
    }
  }

  close(): void {
    this.socket.close();
  }
}
