// JSON whose 64-bit integers survive: the page must neither show nor send a rounded id or amount.

declare global {
  interface JSON {
    rawJSON?: (text: string) => object;
    isRawJSON?: (value: unknown) => boolean;
  }
}

const tooBig = (value: unknown) => typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/** `inexact` gives the value in a browser that cannot keep such a number. */
function parse(text: string, inexact: (value: unknown) => unknown): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source: string }) => {
    if (!tooBig(value)) return value;
    return context && JSON.rawJSON ? JSON.rawJSON(context.source) : inexact(value);
  });
}

export function parseAnswer(text: string): unknown {
  // A reviver is slow, and few answers need one.
  return /[^\d.]\d{16}/.test(text) ? parse(text, (value) => value) : JSON.parse(text);
}

/** Throws an error that names the field. */
export function parseInput(field: string, text: string): unknown {
  try {
    return parse(text, () => {
      throw new Error("this browser would round a number that large");
    });
  } catch (error) {
    throw new Error(`${field}: ${(error as Error).message}`);
  }
}

export const isNumber = (value: unknown) => typeof value === "number" || JSON.isRawJSON?.(value) === true;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);
}

export const pretty = (value: unknown) => JSON.stringify(value, null, 2);
