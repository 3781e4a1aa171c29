export type QueryParameters = Record<string, string | number | undefined>;

/** The part of an address after the page's own, as in `#/runs/<id>/cases?filter=failed`. */
export function address(path: readonly string[], parameters: QueryParameters = {}): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== '');
  const query = new URLSearchParams(
    given.map(([name, value]): [string, string] => [name, String(value)]),
  ).toString();
  return `#/${path.map(encodeURIComponent).join('/')}${query && `?${query.replaceAll('%2F', '/')}`}`;
}

export function runAddress(run: string): string {
  return address(['runs', run]);
}
