/** Past this, the values are evidently all different, and remembering them would only take more memory. */
const MOST_VALUES = 2000;

/** Gives one copy for equal JSON values. Most cases of a large run have the same tags, and the same few outcomes. */
export class SharedValues {
  private readonly byJson = new Map<string, unknown>();

  of<Value>(value: Value): Value {
    const json = JSON.stringify(value);
    const known = this.byJson.get(json);
    if (known !== undefined) return known as Value;
    if (this.byJson.size < MOST_VALUES) this.byJson.set(json, value);
    return value;
  }
}
