import { type HistoryEntry, oldestFirst } from '../history.ts';
import { HISTORY_COLUMNS, historyRows } from './history-rows.ts';
import { Screen, type TerminalOptions } from './screen.ts';

export function renderHistory(entries: readonly HistoryEntry[], options?: TerminalOptions): string {
  const screen = new Screen(options);
  if (entries.length === 0) screen.line('No finished runs yet.');
  else screen.table([HISTORY_COLUMNS, ...historyRows(oldestFirst(entries))], 0);
  return screen.toString();
}
