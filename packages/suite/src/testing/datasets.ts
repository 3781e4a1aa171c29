import { strToU8, zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';

/** From each column's name to its values. */
export function parquet(columns) {
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  return Buffer.from(parquetWriteBuffer({ columnData }));
}

/** From each sheet's name to its rows. A cell is text, or `{ stored }` for a number as Excel stores it. */
export function workbook(sheets, moreRows = '') {
  const names = Object.keys(sheets);
  const cell = (value, address) =>
    value.stored
      ? `<c r="${address}"><v>${value.stored}</v></c>`
      : `<c r="${address}" t="inlineStr"><is><t>${value}</t></is></c>`;
  const row = (cells, y) =>
    `<row r="${y + 1}">${cells.map((value, x) => cell(value, `${'ABCDEF'[x]}${y + 1}`)).join('')}</row>`;
  const type = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet';
  const each = (xml) => names.map(xml).join('');
  const parts = [
    [
      'xl/workbook.xml',
      `<workbook><sheets>${each((name, n) => `<sheet name="${name}" r:id="r${n}"/>`)}</sheets></workbook>`,
    ],
    [
      'xl/_rels/workbook.xml.rels',
      `<Relationships>${each((_, n) => `<Relationship Id="r${n}" Type="${type}" Target="worksheets/${n}.xml"/>`)}</Relationships>`,
    ],
    ...names.map((name, n) => [
      `xl/worksheets/${n}.xml`,
      `<worksheet><sheetData>${sheets[name].map(row).join('')}${moreRows}</sheetData></worksheet>`,
    ]),
  ];
  return Buffer.from(zipSync(Object.fromEntries(parts.map(([path, xml]) => [path, strToU8(xml)]))));
}
