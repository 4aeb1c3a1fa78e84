import { effect, signal } from "@preact/signals";

/** A choice that this browser remembers. The first is the default. */
function preference<const T extends string>(name: string, choices: [T, ...T[]]) {
  const key = `findspot.${name}`;
  const choice = signal(choices.find((known) => known === localStorage.getItem(key)) ?? choices[0]);
  effect(() => localStorage.setItem(key, choice.value));
  return choice;
}

export const theme = preference("theme", ["system", "light", "dark"]);
export const hitView = preference("hits", ["outline", "crop"]);
export const detailsPanel = preference("details", ["closed", "open"]);

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
