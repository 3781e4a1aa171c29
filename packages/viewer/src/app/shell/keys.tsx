import { useEffect, useRef } from 'preact/hooks';

const KEYS = [
  ['/', 'Search'],
  ['j k', 'Next and previous case, or row'],
  ['↑ ↓ ← →', 'Move in a table'],
  ['Enter', 'Open'],
  ['] [', 'Next and previous trial, or page'],
  ['e', 'Show long texts whole'],
  ['Esc', 'Back to the list'],
  ['1 … 5', "A run's tabs"],
  ['?', 'This list'],
];

const STEPS: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  k: [-1, 0],
  ArrowDown: [1, 0],
  j: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

const STOP = 'a[href]:not([tabindex="-1"]), input';

/** A control takes a key by naming it in `aria-keyshortcuts`. */
function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (event.ctrlKey !== event.altKey || event.metaKey || !(target instanceof HTMLElement)) return;
  if (target.closest('dialog, select')) return;
  if (target.matches('input[type="search"]')) {
    if (key !== 'Enter' && key !== 'ArrowDown') return;
    firstRow()?.focus();
    event.preventDefault();
    return;
  }
  const control = [...document.querySelectorAll<HTMLElement>('[aria-keyshortcuts]')].find(
    (each) => each.getAttribute('aria-keyshortcuts') === key,
  );
  const step = STEPS[key];
  const cell = target.closest('td, th');
  const next = step && (cell ? neighbour(cell as HTMLTableCellElement, step) : key === 'j' && firstRow());
  if (control instanceof HTMLInputElement) control.select();
  else if (control) control.click();
  else if (next) next.focus();
  else return;
  event.preventDefault();
}

function firstRow(): HTMLElement | null {
  return document.querySelector('table.list tbody a[href]');
}

function neighbour(cell: HTMLTableCellElement, [down, right]: [number, number]): HTMLElement | undefined {
  const rows = cell.closest('table')?.rows;
  let [row, column] = [cell.closest('tr')?.rowIndex ?? 0, cell.cellIndex];
  for (;;) {
    [row, column] = [row + down, column + right];
    const next = rows?.[row]?.cells[column];
    const stop = next?.querySelector<HTMLElement>(STOP);
    if (stop || !next) return stop ?? undefined;
  }
}

/** Listens for the keys, and lists them. */
export function Keys() {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <>
      <button
        type="button"
        class="quiet keys"
        aria-keyshortcuts="?"
        onClick={() => dialog.current?.showModal()}
      >
        Keys <kbd>?</kbd>
      </button>
      <dialog ref={dialog} aria-label="Keys">
        <h2>Keys</h2>
        <dl class="facts">
          {KEYS.map(([keys = '', meaning]) => (
            <div key={keys}>
              <dt>{keys.split(' ').map((key) => (key === '…' ? '… ' : <kbd key={key}>{key}</kbd>))}</dt>
              <dd>{meaning}</dd>
            </div>
          ))}
        </dl>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </dialog>
    </>
  );
}
