const MIB = 2 ** 20;

/** docs/suites.md states each of these. */
export const LIMITS = {
  yamlBytes: 8 * MIB,
  /** A YAML file with its aliases and `!file` tags written out. */
  expandedYamlBytes: 128 * MIB,
  yamlDepth: 64,
  /** Keys, values, punctuation and line ends. The parser's time and memory follow these, not the bytes. */
  yamlTokens: 1_000_000,
  fileTagBytes: 16 * MIB,
  directoryBytes: 256 * MIB,
  directoryEntries: 100_000,
  /** A grader and the files that go with it. */
  graderBytes: 32 * MIB,
  graderFiles: 2000,
  /** On disk, and again once it is decompressed. */
  datasetBytes: 128 * MIB,
  datasetRows: 500_000,
  datasetColumns: 16_384,
  /** Cells, or JSON values at any depth. */
  datasetValues: 8_000_000,
  datasetDepth: 256,
  /** All cases as JSON, which has to fit in one string. */
  casesBytes: 384 * MIB,
  trialsPerRun: 1_000_000,
};

export function formatBytes(bytes: number): string {
  return `${Math.ceil((bytes / MIB) * 10) / 10} MiB`;
}
