import type { GridCell, GridRow, TrialDetail } from '../page-data.ts';
import type { Dom, PageElement } from './dom.ts';

/** `trial` is the index of the one to unfold. */
export type OpenCase = (title: string, row: GridRow, cell: GridCell, trial: number) => void;

/** The dialog with a case's trials. Transcripts are parsed at the first opening, and drawn when unfolded. */
export function trialDialog({ byId, make }: Dom): OpenCase {
  const dialog = byId('dialog');
  let details: TrialDetail[][] | undefined;
  let imageUrls: string[] | undefined;

  function picture({ note, url }: { note: string; url?: number }): PageElement {
    imageUrls ??= JSON.parse(byId('image-data').textContent);
    const source = imageUrls?.[url ?? -1];
    if (!source) return make('p', 'muted', `${note} is not in this page. Get it with evalq export.`);
    const image = make('img', '');
    image.setAttribute('src', source);
    image.setAttribute('alt', note);
    return image;
  }

  function body({ error, checks, turns, note }: TrialDetail): PageElement {
    const checkList = make('ul', 'checks');
    for (const { passed, label, facts, detail } of checks) {
      const mark = make('span', `mark mark-${passed ? 'p' : 'f'}`, passed ? '✓' : '✗');
      mark.setAttribute('role', 'img');
      mark.setAttribute('aria-label', passed ? 'passed' : 'failed');
      const about = make(
        'div',
        '',
        label,
        facts && make('span', 'tags', facts),
        detail && make('pre', '', detail),
      );
      checkList.append(make('li', '', mark, about));
    }
    const conversation = make('div', '');
    for (const { role, heading, args, text, images = [] } of turns) {
      const parts = [
        make('b', '', heading),
        args && make('pre', 'args', args),
        text && make('pre', '', text),
      ];
      conversation.append(make('div', `turn ${role}`, ...parts, ...images.map(picture)));
    }
    const remark = note && make('p', 'muted', note);
    return make('div', 'trial', error && make('pre', 'problem', error), checkList, conversation, remark);
  }

  function fold(trial: TrialDetail, index: number, open: boolean): PageElement {
    const status = make('span', `status ${trial.status}`, trial.status);
    const summary = make(
      'summary',
      '',
      make('b', '', `Trial ${index + 1}`),
      status,
      make('span', 'muted', trial.facts),
    );
    const element = make('details', '', summary, open ? body(trial) : undefined);
    element.open = open;
    element.addEventListener('toggle', () => {
      if (element.childElementCount === 1) element.append(body(trial));
    });
    return element;
  }

  byId('close').addEventListener('click', () => dialog.close());
  dialog.addEventListener('click', ({ target }) => target === dialog && dialog.close());

  return (title, row, cell, unfolded) => {
    details ??= JSON.parse(byId('trial-data').textContent);
    const folds = (details?.[cell.index] ?? []).map((trial, index) => fold(trial, index, index === unfolded));
    byId('dialog-title').textContent = title;
    byId('dialog-about').textContent = [`${cell.status}: ${cell.tally}`, row.description]
      .filter(Boolean)
      .join(' · ');
    const list = byId('dialog-trials');
    list.replaceChildren();
    for (const element of folds) list.append(element);
    dialog.showModal();
    folds[unfolded]?.scrollIntoView({ block: 'nearest' });
  };
}
