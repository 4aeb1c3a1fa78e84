import createClient from "openapi-fetch";
import type { paths } from "./schema";
import type { Problem } from "./types";

export const api = createClient<paths>();

/** What the server refused, or the code `unreachable` if it gave no answer. */
export class ApiError extends Error {
  constructor(
    readonly code: Problem["code"] | "unreachable",
    message: string,
    readonly place?: number,
  ) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
  }

  static from(error: unknown): ApiError {
    return error instanceof ApiError ? error : new ApiError("unreachable", "the server is not answering");
  }
}

/** The body of a successful answer. Anything else throws an {@link ApiError}. */
export async function body<T>(
  request: Promise<{ data?: T; error?: unknown; response: Response }>,
): Promise<T> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    throw ApiError.from(cause);
  });
  if (response.ok) return data as T;
  if (response.status === 401) location.reload();
  const { code = "unreachable", message, place } = (error ?? {}) as Partial<Problem>;
  throw new ApiError(code, message ?? `the server answered with status ${response.status}`, place);
}

export type ImageSize = "small" | "medium" | "large" | "full";

export const imageUrl = (id: string, size: ImageSize) => `/api/photos/${id}/image?size=${size}`;
export const originalUrl = (id: string) => `/api/photos/${id}/original`;
