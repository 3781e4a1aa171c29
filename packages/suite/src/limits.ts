const MIB = 2 ** 20;

/** docs/suites.md states each of these. */
export const LIMITS = {
  yamlBytes: 8 * MIB,
  /** A YAML file with its aliases and `!file` tags written out. */
  expandedYamlBytes: 128 * MIB,
  yamlDepth: 64,
  fileTagBytes: 16 * MIB,
  directoryBytes: 256 * MIB,
  directoryEntries: 100_000,
  datasetBytes: 128 * MIB,
  datasetRows: 500_000,
  /** All cases as JSON, which has to fit in one string. */
  casesBytes: 384 * MIB,
  trialsPerRun: 1_000_000,
};

export function formatBytes(bytes: number): string {
  return `${Math.ceil((bytes / MIB) * 10) / 10} MiB`;
}
