import type * as GenaiPrices from "@pydantic/genai-prices" with { "resolution-mode": "import" };

/** Loads the catalogue on first use. */
export function catalogue(): typeof GenaiPrices;
