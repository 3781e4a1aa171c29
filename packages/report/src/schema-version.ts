/** The `schema` of a report. Fields are only ever added, so it does not change. */
export const REPORT_SCHEMA = 1;
