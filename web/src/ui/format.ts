export const count = (value: number) => value.toLocaleString("en");

export const plural = (value: number, one: string, many = `${one}s`) =>
  `${count(value)} ${value === 1 ? one : many}`;

export function bytes(value: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(1, value)) / 3));
  const amount = value / 1000 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${units[power] ?? ""}`;
}

export function duration(seconds: number): string {
  if (seconds < 55) return `${Math.max(5, Math.round(seconds / 5) * 5)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

function dateFormat(options: Intl.DateTimeFormatOptions) {
  // A photo's date has no time zone, so it is read and shown in the same one.
  const format = new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
  return (date: string) => {
    const time = Date.parse(date.includes("T") ? `${date}Z` : date);
    return Number.isNaN(time) ? date : format.format(time);
  };
}

export const monthName = dateFormat({ month: "long", year: "numeric" });
export const dateAndTime = dateFormat({ dateStyle: "long", timeStyle: "short" });

export const px = (value: number) => `${value}px`;
export const percent = (fraction: number) => `${fraction * 100}%`;

export const classes = (...names: (string | false | null | undefined)[]) => names.filter(Boolean).join(" ");
