/** The `schema` of every stored file and record. */
export const FORMAT = 2;
