// Writes the JSON Schemas that editors read, into schemas/ or the directory given.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { reportSchema } from '@evalq/report/schema';
import { configEditorSchema, suiteEditorSchema } from '@evalq/suite/schema/editor-schema';
import { z } from 'zod';

const schemas = {
  suite: suiteEditorSchema(),
  config: configEditorSchema(),
  // As a reader takes it, so that a later version's new fields still fit.
  report: z.toJSONSchema(reportSchema.meta({ title: 'An evalq report' }), { target: 'draft-7', io: 'input' }),
};

const directory = process.argv[2] ?? join(import.meta.dirname, '../schemas');
mkdirSync(directory, { recursive: true });
for (const [name, schema] of Object.entries(schemas))
  writeFileSync(join(directory, `${name}.schema.json`), `${JSON.stringify(schema, null, 2)}\n`);
