export const STYLES = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --sunken: #f1f3f6; --line: #dde1e7; --text: #1b2028; --muted: #596270;
  --accent: #1d5fd0; --good: #116b36; --good-fill: #dff3e5; --bad: #b42318; --bad-fill: #fdeae7;
  --warn: #7d5200; --warn-fill: #fdf3d7;
  --s0: #1d5fd0; --s1: #c4540a; --s2: #0b8069; --s3: #9340b8; --s4: #b8336a; --s5: #66707e;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1217; --card: #181c23; --sunken: #20252e; --line: #2f3641; --text: #e6e9ee; --muted: #9ba5b3;
    --accent: #79aeff; --good: #6fd693; --good-fill: #15301f; --bad: #ff8f84; --bad-fill: #381b19;
    --warn: #ecc363; --warn-fill: #322912;
    --s0: #79aeff; --s1: #ffa45c; --s2: #4fd1b5; --s3: #d39bf0; --s4: #ff8fb8; --s5: #aab3c0;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 14px/1.45 system-ui, sans-serif; }
main { max-width: 1200px; margin: 0 auto; padding: 24px 20px 56px; display: grid; gap: 20px; }
main > *, .charts > *, header > * { min-width: 0; }
h1, h2, p, ul, pre, figure { margin: 0; }
h1 { font-size: 22px; margin-bottom: 2px; }
h2 { font-size: 15px; }
h1, h2, p, li, summary { overflow-wrap: anywhere; }
section > h2 { margin-bottom: 8px; }
section > p { margin-top: 8px; }
section > .charts { margin-bottom: 16px; }
.subject { font-size: 18px; }
.brand { color: var(--accent); margin-right: 4px; }
.muted, small, .tags { color: var(--muted); font-weight: 400; }
small { display: block; font-size: 12px; }
.tags { font-size: 12px; margin-left: 8px; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
button, input { font: inherit; color: inherit; }
button, summary, label { cursor: pointer; }

header { display: flex; flex-wrap: wrap; gap: 12px 24px; justify-content: space-between; align-items: start; }
.gate { padding: 9px 14px; border-radius: 8px; border: 1px solid; max-width: 560px; }
.gate ul { padding-left: 18px; margin-top: 2px; color: var(--text); font-size: 13px; }
.gate.passed { color: var(--good); background: var(--good-fill); }
.gate.failed { color: var(--bad); background: var(--bad-fill); }
.gate.advisory { color: var(--warn); background: var(--warn-fill); }
.notices { padding: 9px 14px 9px 32px; border-radius: 8px; background: var(--warn-fill); }

.card { background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 7px 12px; text-align: left; vertical-align: top; }
td { white-space: nowrap; }
thead th { color: var(--muted); font-size: 12px; font-weight: 600; white-space: nowrap; }
tbody th { font-weight: 600; min-width: 170px; max-width: 380px; overflow-wrap: anywhere; }
tbody tr { border-top: 1px solid var(--line); }
.better { color: var(--good); }
.interval .level { color: var(--muted); }
.worse { color: var(--bad); }

.series-0 { color: var(--s0); } .series-1 { color: var(--s1); } .series-2 { color: var(--s2); }
.series-3 { color: var(--s3); } .series-4 { color: var(--s4); } .series-5 { color: var(--s5); }
.icon { width: 14px; height: 14px; margin-right: 6px; vertical-align: -2px; flex: none; }
.named { display: flex; align-items: baseline; }
.named .icon { align-self: center; }
.dot { fill: currentColor; }
.dot.hollow { fill: var(--card); stroke: currentColor; stroke-width: 1.5; }
.interval { display: flex; align-items: center; gap: 6px; }
.interval b { min-width: 3.4em; }
.interval.wide b { min-width: 4.7em; }
.interval svg { flex: none; width: 120px; height: 12px; stroke-linecap: round; }
.track { stroke: var(--line); stroke-width: 2; }
.zero { stroke: var(--muted); }
.span { stroke: currentColor; stroke-width: 5; opacity: 0.45; }
.charts { display: grid; gap: 16px; grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr)); }
figure.card { padding: 12px 14px; }
figcaption { display: flex; flex-wrap: wrap; gap: 0 10px; align-items: baseline; margin-bottom: 6px; }
figcaption span { font-size: 12px; }
.chart { display: block; width: 100%; overflow: visible; }
.chart text { fill: var(--muted); font-size: 11px; }
@media (max-width: 520px) { .chart text { font-size: 16px; } }
.chart polyline { fill: none; stroke: currentColor; stroke-width: 2; }
.rule { stroke: var(--line); }
.whisker { stroke: currentColor; stroke-width: 2; opacity: 0.4; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 16px; padding: 0; margin-top: 6px; font-size: 12px; }
.legend li { display: flex; align-items: center; }
.legend .mark { margin-right: 5px; }

.controls, #filters { display: flex; flex-wrap: wrap; gap: 6px; align-items: center; }
.controls { margin-bottom: 8px; }
#filters label, #search, .controls button, #close {
  padding: 4px 10px; border: 1px solid var(--line); border-radius: 6px; background: var(--card);
}
#filters input { margin: 0; vertical-align: -1px; accent-color: var(--accent); }
#filters label:has(:checked) { border-color: var(--accent); }
#grid-count { margin: 0 4px 0 auto; }
button:disabled { opacity: 0.5; cursor: default; }
.grid td { padding: 2px 4px; white-space: normal; }
.grid tbody th { font-weight: 400; padding-block: 6px; }
.cell {
  display: flex; gap: 6px; align-items: start; width: 100%; padding: 4px 8px;
  border: 0; border-radius: 6px; background: none; text-align: left;
}
.cell:hover { background: var(--sunken); }
.status { font-size: 12px; line-height: 20px; font-weight: 600; color: var(--muted); }
.status.pass { color: var(--good); }
.status.fail, .status.error { color: var(--bad); }
.status.incomplete { color: var(--warn); }
.marks { display: flex; flex-wrap: wrap; gap: 2px; }
.marks:not(:has(:nth-child(7))) { flex-wrap: nowrap; }
.mark {
  flex: none; width: 20px; height: 20px; border: 1px solid transparent; border-radius: 4px;
  font-size: 12px; font-weight: 700; line-height: 18px; text-align: center;
}
.mark-p { color: var(--good); background: var(--good-fill); }
.mark-f, .mark-e { color: var(--card); background: var(--bad); }
.mark-x { color: var(--warn); background: var(--warn-fill); border: 1px dashed; }
.mark-s { color: var(--muted); border-color: var(--line); }
.badge { padding: 0 7px; border: 1px solid; border-radius: 10px; font-size: 11px; line-height: 18px; }
.badge.flaky { color: var(--muted); border-color: var(--line); }
.badge.regressed { color: var(--bad); font-weight: 700; }
.badge.fixed { color: var(--good); }

dialog {
  width: min(920px, 96vw); max-width: none; max-height: 90vh; padding: 0; scroll-padding-top: 80px;
  border: 1px solid var(--line); border-radius: 10px; background: var(--card); color: inherit;
}
dialog::backdrop { background: rgb(0 0 0 / 55%); }
.dialog-head {
  position: sticky; top: 0; display: flex; gap: 16px; justify-content: space-between; align-items: start;
  padding: 14px 18px; background: var(--card); border-bottom: 1px solid var(--line);
}
details + details { border-top: 1px solid var(--line); }
summary { padding: 9px 18px; }
summary:focus-visible { outline-offset: -2px; }
summary span { margin-left: 10px; font-size: 12px; }
.trial { padding: 0 18px 14px; }
pre { font: 12.5px/1.5 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
.problem { padding: 8px 10px; border-radius: 6px; color: var(--bad); background: var(--bad-fill); }
.checks { padding: 0; margin: 4px 0 12px; }
.checks li { display: flex; gap: 8px; margin-top: 4px; }
.checks pre, .args { color: var(--muted); }
.turn { margin-top: 6px; padding: 6px 10px; border-left: 3px solid var(--line); background: var(--sunken); }
.turn b { font-size: 12px; }
.turn img { max-width: min(100%, 320px); max-height: 240px; margin: 6px 6px 0 0; vertical-align: top; }
.turn.assistant { border-color: var(--accent); }
.turn.reasoning, .turn.context { color: var(--muted); font-style: italic; }
.turn.tool { margin-left: 18px; border-left-style: dotted; border-color: var(--muted); }
`;
