import "./explore.css";
import { ChevronRight } from "lucide-preact";
import { useLoad } from "../api/useLoad";
import { isPhone, metrics } from "../grid/metrics";
import { Failure } from "../ui/Notice";
import { useTitle } from "../ui/useTitle";
import { Breadcrumbs } from "./Breadcrumbs";
import { type ShelfName, SHELVES } from "./shelves";

const CARD_WIDTH = 168;
const LIMITS = { preview: 24, whole: 200 };

function Shelf({ name, isPreview }: { name: ShelfName; isPreview: boolean }) {
  const { title, about, whenEmpty, cards } = SHELVES[name];
  const limit = isPreview ? LIMITS.preview : LIMITS.whole;
  const { data, error } = useLoad(`shelf ${name} ${limit}`, () => cards(limit));
  const columns = isPhone.value ? 3 : Math.floor(metrics.value.width / CARD_WIDTH);
  const room = isPreview ? columns * (isPhone.value ? 2 : 1) : undefined;
  const Heading = isPreview ? "h2" : "h1";
  const isEmpty = data?.length === 0 || error?.code === "empty_library";
  return (
    <section class="shelf" aria-label={title}>
      <header>
        <div>
          <Heading>{title}</Heading>
          <p>{about}</p>
        </div>
        {room && data && data.length > room && (
          <a class="button quiet" href={`/explore/${name}`}>
            See all <ChevronRight />
          </a>
        )}
      </header>
      {isEmpty ? (
        <p class="empty">{whenEmpty}</p>
      ) : error && !data ? (
        <Failure error={error} />
      ) : (
        <ul class="cards" aria-busy={!data} style={room ? { "--columns": columns } : undefined}>
          {data?.slice(0, room) ??
            Array.from({ length: room ?? columns }, (_, at) => <li key={at} class="card awaited-card" />)}
        </ul>
      )}
    </section>
  );
}

/** A row from every shelf, or the whole of the one that is named. */
export function ExplorePage({ only }: { only?: string }) {
  const names = Object.keys(SHELVES) as ShelfName[];
  const single = names.find((name) => name === only);
  useTitle(single ? SHELVES[single].title : "Explore");
  return (
    <div class="page">
      {single ? <Breadcrumbs /> : <h1 class="unseen">Explore</h1>}
      {(single ? [single] : names).map((name) => (
        <Shelf key={name} name={name} isPreview={!single} />
      ))}
    </div>
  );
}
