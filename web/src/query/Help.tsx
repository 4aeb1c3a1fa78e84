import { readsText } from "../app/activity";

const EXAMPLES = [
  { query: "red car", meaning: "Describe it, in any language", needsText: true },
  { query: "dog AND NOT sofa", meaning: "Combine with AND, OR, NOT and ( )", needsText: true },
  { query: "keyword:rex", meaning: "Something that you have named" },
  { query: "after:2023-05 before:2024", meaning: "By date" },
  { query: "in:Holidays name:IMG_20*", meaning: "By folder or file name" },
];

export function Help() {
  return (
    <div class="help">
      <dl>
        {EXAMPLES.filter(({ needsText }) => readsText.value || !needsText).map(({ query, meaning }) => (
          <div key={query}>
            <dt>
              <code>{query}</code>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <p>To search by picture, open a photo and point at a thing, or drop or paste a photo anywhere.</p>
    </div>
  );
}
