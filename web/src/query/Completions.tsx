import type { Keyword } from "../api/types";
import { Crop } from "../photo/Thumbnail";
import { plural } from "../ui/format";

const MOST = 6;

/** The words after the last operator or bracket, which a keyword would replace. */
const LAST_WORDS = /^(.*(?:\b(?:AND|OR|NOT)\s+|\(\s*|\s(?=keyword:)))?(?:keyword:"?)?(.*)$/s;

export interface Completion {
  keyword: Keyword;
  /** The typed text with the keyword in place. */
  text: string;
}

export function complete(typed: string, keywords: Keyword[]): Completion[] {
  const [, before = "", words = ""] = LAST_WORDS.exec(typed) ?? [];
  const placeIn = ({ word }: Keyword) => word.toLowerCase().indexOf(words.trim().toLowerCase());
  return keywords
    .filter((keyword) => placeIn(keyword) >= 0)
    .sort((a, b) => placeIn(a) - placeIn(b))
    .slice(0, MOST)
    .map((keyword) => ({ keyword, text: before + keyword.term }));
}

interface Props {
  completions: Completion[];
  active: number;
  onPick: (text: string) => void;
}

export function Completions({ completions, active, onPick }: Props) {
  return (
    <ul id="completions" class="completions" role="listbox" aria-label="Keywords">
      {completions.map(({ keyword: { word, cover, examples }, text }, at) => (
        <li
          key={word}
          id={`completion-${at}`}
          role="option"
          aria-selected={at === active}
          onClick={() => onPick(text)}
        >
          {cover ? <Crop photo={cover.photo} box={cover.box} isTiny /> : <span class="crop" />}
          <span>{word}</span>
          <small>Keyword · {plural(examples, "example")}</small>
        </li>
      ))}
    </ul>
  );
}
