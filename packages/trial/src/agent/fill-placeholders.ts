export type Placeholders = Readonly<Record<string, string>>;

const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;

export function placeholdersIn(templates: readonly string[]): Set<string> {
  return new Set(templates.flatMap((text) => [...text.matchAll(PLACEHOLDER)].map(([, name = '']) => name)));
}

/**
 * In one pass, so that a value is never read as a template. In JSON and TOML a value is escaped for the
 * double-quoted string that it stands in. Names that are not ours stay: they may be the agent's own.
 */
export function fillPlaceholders(template: string, values: Placeholders, fileName = ''): string {
  const isQuoted = /\.(json[c5l]?|toml)$/i.test(fileName) || isJsonDocument(template);
  return template.replace(PLACEHOLDER, (whole, name: string) => {
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    if (value === undefined) return whole;
    return isQuoted ? JSON.stringify(value).slice(1, -1) : value;
  });
}

function isJsonDocument(template: string): boolean {
  try {
    return typeof JSON.parse(template) === 'object';
  } catch {
    return false;
  }
}
