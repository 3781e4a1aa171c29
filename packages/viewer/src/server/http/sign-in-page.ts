import { hash } from 'node:crypto';

const STYLES = `:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
form { display: grid; gap: 0.75rem; max-width: 24rem; margin: 20vh auto 0; padding: 0 1rem }
h1, p { margin: 0 } input, button { font: inherit; padding: 0.4rem 0.6rem }`;

/** The form posts to the address that was opened, so that the browser keeps the part after `#`. */
export function signInPage(wasWrong: boolean): { html: string; policy: string } {
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>evalq: sign in</title>
<link rel="icon" href="data:,">
<style>${STYLES}</style>
<form method="post">
<h1>evalq</h1>
<p${wasWrong ? ' role="alert">That token is wrong. It' : '>This viewer needs its token. That'} is the value of
<code>EVALQ_VIEW_TOKEN</code>, or the one that <code>evalq view</code> printed when it started.</p>
<input type="password" name="token" aria-label="Token" autocomplete="current-password" required autofocus>
<button>Open the viewer</button>
</form>
</html>
`;
  const styles = `'sha256-${hash('sha256', STYLES, 'base64')}'`;
  return { html, policy: `default-src 'none'; style-src ${styles}; img-src data:; form-action 'self'` };
}
