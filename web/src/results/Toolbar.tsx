import { ArrowUp, Brain, Check, Download, Tag, Undo2, X } from "lucide-preact";
import { api, body } from "../api/client";
import type { Results } from "../api/types";
import { href, hrefWith, navigate } from "../app/route";
import { askForKeyword } from "../explore/keywords";
import { count, plural } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Menu } from "../ui/Menu";
import { flush, obstacle } from "./outbox";
import type { Session } from "./Session";
import { ViewSwitch } from "./ViewSwitch";

const EXPORTS = [
  { format: "list", label: "List of paths" },
  { format: "csv", label: "CSV for a spreadsheet" },
  { format: "coco", label: "COCO labels for training" },
];

interface Props {
  session: Session;
  results: Results;
}

function saveAsKeyword(session: Session) {
  const text = [...session.judgements.peek().values()].includes("yes")
    ? "Give this thing a name to search by. Your yeses become its examples, and your noes its counterexamples."
    : "The pictures in the search bar become its examples. To name what words have found, first say yes to a few hits.";
  askForKeyword({ title: "Save as keyword", text }, async (word) => {
    await flush();
    const unsaved = obstacle.peek();
    if (unsaved) throw unsaved;
    const hasYes = session.latest.peek()?.search?.yes;
    if (!hasYes) return body(api.POST("/api/keywords", { body: { word, query: session.query } }));
    return body(
      api.POST("/api/searches/{id}/keyword", {
        params: { path: { id: await session.save() } },
        body: { word },
      }),
    );
  });
}

function Memory({ session, results: { recalled } }: Props) {
  if (!recalled && !session.noMemory) return null;
  const toggle = () => navigate(hrefWith({ memory: session.noMemory ? null : "off", search: null }));
  const label = recalled
    ? `Using what you taught in ${plural(recalled, "earlier search", "earlier searches")}`
    : "Not using earlier searches";
  return (
    <label class="memory" title={label}>
      <input
        type="checkbox"
        role="switch"
        aria-label="Use earlier searches"
        checked={!session.noMemory}
        onChange={toggle}
      />
      <span class="wide-only">{label}</span>
      <Brain class="narrow-only" />
    </label>
  );
}

export function Toolbar({ session, results }: Props) {
  const id = session.searchId.value;
  const source =
    id === undefined ? { q: session.query, no_memory: session.noMemory ? "true" : null } : { search: id };
  const { yes = 0, no = 0 } = results.search ?? {};
  const showNewOrder = () => {
    scrollTo(0, 0);
    session.showNewOrder();
  };
  return (
    <div class="toolbar">
      <h1 aria-live="polite">
        {results.more_matches && "At least "}
        {results.matches > 0 ? plural(results.matches, "match", "matches") : "No match"}{" "}
        <small class="wide-only">in {plural(results.photos, "photo")}</small>
      </h1>
      {session.canUndo && (
        <div class="tally">
          <span class="yes" role="img" aria-label={`${yes} yes`}>
            <Check /> {count(yes)}
          </span>
          <span class="no" role="img" aria-label={`${no} no`}>
            <X /> {count(no)}
          </span>
          <IconButton icon={Undo2} label="Undo" shortcut="U" onClick={() => session.undo()} />
        </div>
      )}
      {session.newOrder.value && (
        <button class="button primary new-order" onClick={showNewOrder}>
          <ArrowUp /> Show the new order
        </button>
      )}
      <Memory session={session} results={results} />
      <div class="tools">
        <ViewSwitch />
        <button class="button quiet" aria-label="Save as keyword" onClick={() => saveAsKeyword(session)}>
          <Tag /> <span class="wide-only">Save as keyword</span>
        </button>
        <Menu
          label="Export"
          class="button quiet"
          face={
            <>
              <Download /> <span class="wide-only">Export</span>
            </>
          }
        >
          {EXPORTS.map(({ format, label }) => (
            <a key={format} href={href("/api/export", { ...source, format })} download>
              {label}
            </a>
          ))}
        </Menu>
      </div>
    </div>
  );
}
