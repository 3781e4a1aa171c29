/** One shell word that means exactly this text, which holds no NUL. */
export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

export function quoteAll(words: readonly string[]): string {
  return words.map(quote).join(' ');
}

/** A command that prints exactly these bytes, with the shell's own printf. */
export function printBytes(bytes: Buffer): string {
  const octal = (byte: string) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `printf '${bytes.toString('latin1').replace(/[^\w .,;:=(){}/]/g, octal)}'`;
}
