import { ChevronLeft, ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import { useLoad } from "../api/useLoad";
import { count } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Pending } from "../ui/Notice";

const PAGE = 20;

export function Skipped({ total }: { total: number }) {
  const [page, setPage] = useState(0);
  const last = Math.ceil(total / PAGE) - 1;
  const offset = Math.min(page, last) * PAGE;
  const { data, error } = useLoad(`skipped ${offset}`, () =>
    body(api.GET("/api/skipped", { params: { query: { offset, limit: PAGE } } })),
  );
  return (
    <section class="panel" aria-label="Skipped files">
      <header>
        <h2>Skipped files</h2>
        {last > 0 && (
          <div class="tools">
            {count(offset + 1)}–{count(Math.min(total, offset + PAGE))} of {count(total)}
            <IconButton
              icon={ChevronLeft}
              label="Previous page"
              disabled={page === 0}
              onClick={() => setPage(page - 1)}
            />
            <IconButton
              icon={ChevronRight}
              label="Next page"
              disabled={page >= last}
              onClick={() => setPage(page + 1)}
            />
          </div>
        )}
      </header>
      {data ? (
        <ul class="lines">
          {data.items.map(({ path, cause }) => (
            <li key={path}>
              <div>
                <span class="path">{path}</span>
                <small>{cause}</small>
              </div>
            </li>
          ))}
        </ul>
      ) : (
        <Pending error={error} />
      )}
    </section>
  );
}
