import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

const COOKIE_SECONDS = 30 * 24 * 3600;

/** Of a listening socket, as Node gives it. */
export function isLoopbackAddress(address: string): boolean {
  return address === '::1' || /^(::ffff:)?127\./.test(address);
}

/**
 * A site can point its own name at 127.0.0.1, and its scripts could then read the viewer. Its name in the Host
 * header gives it away. Any port is allowed, for the sake of tunnels.
 */
export function hasLoopbackHost({ headers }: IncomingMessage): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i.test(headers.host ?? '');
}

export class Token {
  /** A cookie goes to every port of a host. With a name for each token, two viewers do not sign each other out. */
  private readonly cookieName: string;
  private readonly cookieValue: string;

  constructor(private readonly secret: string) {
    this.cookieName = `evalq-view-${digest(`name:${secret}`).toString('hex', 0, 4)}`;
    this.cookieValue = digest(`cookie:${secret}`).toString('base64url');
  }

  is(given: string | null | undefined): boolean {
    return areEqual(given, this.secret);
  }

  /** By the cookie or, for a script, as a bearer token. */
  admits({ headers }: IncomingMessage): boolean {
    const cookie = new RegExp(`(?:^|; )${this.cookieName}=([\\w-]+)`).exec(headers.cookie ?? '')?.[1];
    const bearer = /^Bearer (.+)$/i.exec(headers.authorization ?? '')?.[1];
    return areEqual(cookie, this.cookieValue) || this.is(bearer);
  }

  /** `Lax`, so that a link in a chat message opens. No request changes anything. */
  cookieFor({ headers }: IncomingMessage): string {
    const secure = headers['x-forwarded-proto'] === 'https' ? '; Secure' : '';
    return `${this.cookieName}=${this.cookieValue}; Max-Age=${COOKIE_SECONDS}; HttpOnly; SameSite=Lax${secure}`;
  }
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** In constant time, whatever their lengths. */
function areEqual(given: string | null | undefined, expected: string): boolean {
  return timingSafeEqual(digest(given ?? ''), digest(expected));
}
