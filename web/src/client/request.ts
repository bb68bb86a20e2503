export class RequestError extends Error {
  override name = "RequestError";
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Whether the same request may work later. */
export function isPassing(error: unknown): boolean {
  return error instanceof RequestError && (error.status === 0 || error.status === 408 || error.status >= 500);
}

export interface Answer {
  text: string;
  headers: Headers;
}

function problemDetail(response: Response, text: string): string {
  // A proxy's error page is not ours to show.
  return response.headers.get("Content-Type")?.includes("application/problem+json")
    ? (JSON.parse(text) as { detail: string }).detail
    : `The server answered with status ${response.status}.`;
}

/** Gives a successful answer or throws a RequestError. */
export async function request(url: URL, init: RequestInit = {}, patienceMs = 15_000): Promise<Answer> {
  let response, text;
  try {
    response = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(patienceMs), ...init });
    text = await response.text();
  } catch {
    throw new RequestError(0, "The server cannot be reached.");
  }
  if (!response.ok) throw new RequestError(response.status, problemDetail(response, text));
  return { text, headers: response.headers };
}

/** Makes the server treat repeats of a request as one. */
export function idempotencyKey(): Record<string, string> {
  return { "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") };
}
