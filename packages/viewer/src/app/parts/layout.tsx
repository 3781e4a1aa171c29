import type { ComponentChildren } from 'preact';

interface SectionProps {
  title: string;
  note?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, note, children }: SectionProps) {
  return (
    <section aria-label={title} tabIndex={-1}>
      <div class="section-head">
        <h2>{title}</h2>
        {note && <span class="muted">{note}</span>}
      </div>
      {children}
    </section>
  );
}

interface TableProps {
  head: readonly ComponentChildren[];
  /** The screen's main list, which `j` enters. */
  list?: boolean;
  busy?: boolean;
  children: ComponentChildren;
}

/** A wide table scrolls by itself, and the names in its first column stay in view. */
export function Table({ head, list, busy, children }: TableProps) {
  return (
    <div class="card scroll" aria-busy={busy}>
      <table class={list ? 'list' : undefined}>
        <thead>
          <tr>
            {head.map((cell, column) => (
              <th key={column} scope="col">
                {cell}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Row({ name, cells }: { name: ComponentChildren; cells: readonly ComponentChildren[] }) {
  return (
    <tr>
      <th scope="row">{name}</th>
      {cells.map((cell, column) => (
        <td key={column}>{cell}</td>
      ))}
    </tr>
  );
}

/** A value, with a small remark under it. */
export function Figure({ value, note }: { value: ComponentChildren; note?: ComponentChildren }) {
  return (
    <>
      {value}
      {note && <small>{note}</small>}
    </>
  );
}

/** Names and values; those with no value are left out. */
export function Facts({ facts, kind = 'facts' }: { facts: [string, ComponentChildren][]; kind?: string }) {
  return (
    <dl class={kind}>
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
