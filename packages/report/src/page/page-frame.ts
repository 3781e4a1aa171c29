import { createHash } from 'node:crypto';
import { type Content, Markup, markup } from '../render/markup.ts';
import { STYLES } from './styles.ts';

/** A whole page. Its policy admits this one style sheet and this one script, and no request of any kind. */
export function pageFrame(title: string, body: Content, script?: string): string {
  const policy = [
    "default-src 'none'",
    `style-src ${digest(STYLES)}`,
    script && `script-src ${digest(script)}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.filter(Boolean).join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Markup(STYLES)}</style>
</head>
<body>
<main>${body}</main>
${script && markup`<script type="module">${new Markup(script)}</script>`}
</body>
</html>
`.source;
}

/** Data for the script. With no `<` left in it, nothing in it can end the element. */
export function jsonBlock(id: string, json: string): Markup {
  const inert = new Markup(json.replaceAll('<', '\\u003c'));
  return markup`<script type="application/json" id="${id}">${inert}</script>`;
}

/** The first cell of each row heads it. A wide table scrolls by itself, by keyboard too. */
export function table(
  label: string,
  head: readonly Content[],
  rows: readonly (readonly Content[])[],
): Markup {
  const row = ([first, ...rest]: readonly Content[]) =>
    markup`<tr><th scope="row">${first}</th>${rest.map((cell) => markup`<td>${cell}</td>`)}</tr>`;
  return markup`<div class="card scroll" role="region" aria-label="${label}" tabindex="0"><table>
<thead><tr>${head.map((cell) => markup`<th scope="col">${cell}</th>`)}</tr></thead>
<tbody>${rows.map(row)}</tbody></table></div>`;
}

function digest(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}
