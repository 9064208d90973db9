// One stay on a view: it keeps the view's parts up to date, and says what cannot be reached.

const pause = 1000;
const patience = 30000;

const gone =
  "The dashboard does not answer, so this page is out of date. If its run has ended, the run's report.html has the " +
  'results, and "isosweep serve" starts another dashboard.';

export class Visit {
  /** @type {Map<string, string[]>} */
  problems = new Map();
  life = new AbortController();

  /** @param {URLSearchParams} query It goes with every request, and may be changed. */
  constructor(query) {
    this.query = query;
    this.main = document.getElementsByTagName("main")[0];
    this.main.replaceChildren();
    this.report("", []);
  }

  end() {
    this.life.abort();
    showTip();
  }

  /**
   * Heads the view, and returns the heading's row.
   * @param {string} text
   */
  entitle(text) {
    document.title = `${text} · isosweep`;
    const head = addElement(this.main, "header", "head");
    addElement(head, "h1", "", text);
    return head;
  }

  /** @param {string} title */
  addSection(title) {
    const section = addElement(this.main, "section");
    addElement(section, "h2", "", title);
    return section;
  }

  /**
   * Calls `draw` whenever a part's data has changed. A tab that is out of sight asks for nothing.
   * @param {string} part
   * @param {(data: any) => void} draw
   */
  async follow(part, draw) {
    const { signal } = this.life;
    let shown;
    while (!signal.aborted) {
      const answer = await this.ask(part, shown);
      if (signal.aborted) return;
      if (answer) {
        shown = answer.tag;
        this.report(part, answer.problems ?? []);
        if (answer.data) draw(answer.data);
      }
      do await new Promise((resume) => setTimeout(resume, pause));
      while (document.hidden && !signal.aborted);
    }
  }

  /**
   * Returns nothing if the answer is the one that is shown.
   * @param {string} part
   * @param {string | null | undefined} shown
   * @returns {Promise<{data?: unknown, problems?: string[], tag?: string | null} | undefined>}
   */
  async ask(part, shown) {
    try {
      const signal = AbortSignal.any([this.life.signal, AbortSignal.timeout(patience)]);
      const response = await fetch(`/api/${part}?${this.query}`, { signal });
      const tag = response.headers.get("ETag");
      const text = await response.text();
      if (!response.ok) return { problems: [text] };
      return tag === shown ? undefined : { ...JSON.parse(text), tag };
    } catch {
      return { problems: [gone] };
    }
  }

  /**
   * @param {string} part
   * @param {string[]} problems
   */
  report(part, problems) {
    const all = [...new Set([...this.problems.set(part, problems).values()].flat())];
    const banner = /** @type {HTMLElement} */ (document.getElementById("problems"));
    refill(banner, all, () => all.forEach((text) => addElement(banner, "p", "", text)));
    this.main.classList.toggle("stale", all.includes(gone));
  }
}
