import type { GridCell, GridData, GridRow } from '../page-data.ts';
import type { Dom, PageElement } from './dom.ts';
import type { OpenCase } from './trial-dialog.ts';

/** The case-by-target grid. Only one page of rows is ever in the document, whatever the size of the run. */
export function caseGrid({ byId, make }: Dom, openCase: OpenCase): void {
  const PAGE_ROWS = 100;
  const STEPS: Record<string, [number, number]> = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
  };
  const data: GridData = JSON.parse(byId('grid-data').textContent);
  const view = { filter: 'all', search: '', page: 0 };
  let buttons: PageElement[][] = [];

  function cellButton(row: GridRow, cell: GridCell, line: number, column: number): PageElement {
    const marks = make('span', 'marks');
    for (const [index, letter] of [...cell.marks].entries()) {
      const { glyph = '', name = '' } = data.marks[letter] ?? {};
      const mark = make('span', `mark mark-${letter}`, glyph);
      mark.setAttribute('title', `Trial ${index + 1}: ${name}`);
      mark.setAttribute('data-trial', String(index));
      marks.append(mark);
    }
    const badges = cell.flags.filter((flag) => ['flaky', 'regressed', 'fixed'].includes(flag));
    const status = make('span', `status ${cell.status}`, cell.status);
    const button = make(
      'button',
      'cell',
      marks,
      status,
      ...badges.map((flag) => make('span', `badge ${flag}`, flag)),
    );
    const title = `${row.key} (${data.targets[column]})`;
    const changes = badges.filter((flag) => flag !== 'flaky');
    button.setAttribute('aria-label', [`${title}: ${cell.status}`, cell.tally, ...changes].join(', '));
    button.addEventListener('click', ({ target }) => {
      const clicked = target.getAttribute('data-trial');
      openCase(
        title,
        row,
        cell,
        clicked === null ? Math.max(0, cell.marks.search(/[fex]/)) : Number(clicked),
      );
    });
    button.addEventListener('keydown', (event) => {
      const [down = 0, right = 0] = STEPS[event.key] ?? [];
      if (down === 0 && right === 0) return;
      event.preventDefault();
      buttons[line + down]?.[column + right]?.focus();
    });
    return button;
  }

  function matches({ key, tags, cells }: GridRow): boolean {
    const flagged =
      view.filter === 'all' || cells.some((cell) => cell.flags.some((flag) => flag === view.filter));
    return flagged && `${key} ${tags}`.toLowerCase().includes(view.search);
  }

  function show(change: Partial<typeof view>): void {
    Object.assign(view, { page: 0 }, change);
    const found = data.rows.filter(matches);
    const first = view.page * PAGE_ROWS;
    const rows = found.slice(first, first + PAGE_ROWS);
    buttons = rows.map((row, line) => row.cells.map((cell, column) => cellButton(row, cell, line, column)));
    const lines = rows.map((row, line) => {
      const name = make('th', '', row.key, row.tags && make('span', 'tags', row.tags));
      name.setAttribute('scope', 'row');
      return make('tr', '', name, ...(buttons[line] ?? []).map((button) => make('td', '', button)));
    });
    byId('grid-rows').replaceChildren(...lines);
    const range = [first + 1, first + rows.length, found.length].map((count) =>
      count.toLocaleString('en-US'),
    );
    byId('grid-count').textContent =
      rows.length > 0 ? `${range[0]}–${range[1]} of ${range[2]}` : 'No case matches';
    byId('previous').disabled = view.page === 0;
    byId('next').disabled = first + PAGE_ROWS >= found.length;
    for (const id of ['previous', 'next']) byId(id).hidden = found.length <= PAGE_ROWS;
  }

  byId('filters').addEventListener('change', ({ target }) => show({ filter: target.value }));
  byId('search').addEventListener('input', ({ target }) =>
    show({ search: target.value.trim().toLowerCase() }),
  );
  byId('previous').addEventListener('click', () => show({ page: view.page - 1 }));
  byId('next').addEventListener('click', () => show({ page: view.page + 1 }));
  show({});
}
