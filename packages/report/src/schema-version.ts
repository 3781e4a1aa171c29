/** The `schema` of a report. Fields are only ever added, so it stays. */
export const REPORT_SCHEMA = 1;
