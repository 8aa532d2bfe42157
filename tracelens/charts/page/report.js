// Text from traces is only ever appended as text nodes: nothing here parses HTML.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const FIELDS = ["model", "level", "category"];
const FIRST_ROWS = 15;
const NARROW_PLOT = 240;
const ERRORS_ONLY = 1;
const picks = Object.fromEntries(FIELDS.map((field) => [field, byId(`pick-${field}`)]));
const narrow = matchMedia("(max-width: 760px)");

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

function coloured(node, category) {
  if (category) node.dataset.category = category;
  return node;
}

// The timeline

const stepId = (episode, index) => `episode-${episode.key}-step-${index}`;

function stepLink(episode, index) {
  if (!episode.steps.some((step) => step.index === index)) return `step ${index}`;
  return Object.assign(element("a", "", `step ${index}`), { href: `#${stepId(episode, index)}` });
}

function linkedSentence(episode, sentence, cited) {
  const unnamed = new Set(cited);
  const parts = sentence.split(/\b(step \d+)\b/).map((part, place) => {
    const index = Number(part.slice("step ".length));
    if (place % 2 === 0 || !cited.includes(index)) return part;
    unnamed.delete(index);
    return stepLink(episode, index);
  });
  const rest = [...unnamed].flatMap((index, place) => [place ? ", " : " (see ", stepLink(episode, index)]);
  return [...parts, ...rest, rest.length ? ")" : ""];
}

function finding(episode, failure) {
  const name = `${failure.category} · ${failure.subtype.replaceAll("_", " ")}`;
  const notes = [
    failure.repaired_at === null ? [failure.recovery] : ["repaired at ", stepLink(episode, failure.repaired_at)],
    failure.caused_by !== null && ["follows from ", stepLink(episode, failure.caused_by)],
    failure.blame !== "agent" && [`blame: ${failure.blame}`],
    failure.prevention && [`prevented by ${failure.prevention}`],
    [`decided by ${failure.decided_by} (${failure.rule}), confidence ${failure.confidence.toFixed(2)}`],
  ].filter(Boolean);
  return element(
    "div",
    "finding",
    element("p", "", element("span", "chip", name), linkedSentence(episode, failure.evidence, failure.evidence_steps)),
    failure.secondary.map((fault) => element("p", "", element("b", "", "Also: "), fault)),
    element("p", "", element("b", "", "Remedy: "), failure.remedy),
    element("p", "muted", notes.flatMap((note, place) => [place ? " · " : "", ...note])),
  );
}

function argumentLine([path, value, offending]) {
  const name = path && element("span", offending ? "" : "muted", `${path}: `);
  return element(offending ? "mark" : "span", "", name, value ?? "(not sent)");
}

function stepView(episode, step) {
  const view = element(
    "div",
    "step",
    element("span", "number", step.index),
    element("code", "tool", step.tool),
    step.index === episode.decisive_step && [element("span", "tag", "decisive"), " "],
    step.failure?.silent && element("span", "tag", "silent: no error was shown"),
    element(
      "div",
      "call",
      element(
        "pre",
        "arguments",
        step.arguments.length ? step.arguments.map(argumentLine) : element("span", "muted", "no arguments"),
        step.more_arguments > 0 && element("span", "muted", `… ${step.more_arguments} more`),
      ),
      element("pre", "result", step.result === null ? "(no answer)" : step.result || "(empty)"),
    ),
    step.failure && finding(episode, step.failure),
  );
  view.id = stepId(episode, step.index);
  return coloured(view, step.failure?.category);
}

function timeline(episode) {
  const said = (who, text) => text && element("div", "said", element("b", "", who), text);
  const gap = (count) => count > 0 && element("p", "gap", `${count} step${count === 1 ? "" : "s"} left out`);
  const facts = [["id", episode.id], ["model", episode.model], ["outcome", episode.outcome], ...episode.facts];
  const decisive = episode.decisive_step === null ? [] : [episode.decisive_step];
  const indices = [-1, ...episode.steps.map((step) => step.index)];
  return element(
    "div",
    "timeline",
    element("div", "facts", facts.map(([name, value]) => element("span", "", `${name} `, element("bdi", "", value)))),
    episode.cause_evidence &&
      element("p", "", element("b", "", "Cause: "), linkedSentence(episode, episode.cause_evidence, decisive)),
    episode.patterns.length > 0 && element("p", "", element("b", "", "Patterns: "), episode.patterns.join(", ")),
    said("User", episode.prompt),
    episode.steps.flatMap((step, place) => [
      gap(step.index - indices[place] - 1),
      said("User", step.user),
      stepView(episode, step),
    ]),
    gap(episode.step_count - indices.at(-1) - 1),
    said("Agent", episode.answer),
  );
}

// The list

function texts(value) {
  if (typeof value === "string") return [value.toLowerCase()];
  return value && typeof value === "object" ? Object.values(value).flatMap(texts) : [];
}

const rows = data.episodes.map((episode) => {
  const firstFailure = episode.steps.find((step) => step.failure)?.failure;
  const node = element(
    "details",
    "episode",
    element(
      "summary",
      "",
      episode.cause
        ? coloured(element("span", "chip", episode.cause), episode.cause)
        : element("span", "", element("span", "tag", episode.outcome)),
      element("bdi", "", episode.id),
      element("bdi", "muted", episode.model),
      element("span", "muted", episode.level),
      element("bdi", "muted", episode.cause_evidence ?? firstFailure?.evidence),
    ),
  );
  const fill = () => node.childElementCount === 1 && node.append(timeline(episode));
  node.firstChild.addEventListener("click", fill);
  node.addEventListener("toggle", fill);
  byId("episode-list").append(node);
  return { episode, node, fill, text: texts(episode).join("\n") };
});
let everyRow = false;

function filterRows() {
  const [model, level, category] = FIELDS.map((field) => picks[field].value);
  const words = byId("search").value.toLowerCase().split(/\s+/);
  let matches = 0;
  for (const { episode, node, text } of rows) {
    const fits =
      (!model || episode.model === model) &&
      (!level || episode.level === level) &&
      (!category || episode.categories.includes(category)) &&
      words.every((word) => text.includes(word));
    matches += fits;
    node.hidden = !fits || (!everyRow && matches > FIRST_ROWS && !node.open);
  }
  byId("matches").value = `${matches} of ${rows.length}`;
  byId("show-all").hidden = everyRow || matches <= FIRST_ROWS;
  byId("show-all").textContent = `Show all ${matches}`;
  byId("clear").disabled = !(model || level || category || byId("search").value);
  for (const pick of Object.values(picks)) pick.classList.toggle("chosen", pick.value !== "");
}

function reveal(hash) {
  const id = hash.slice(1);
  const row = rows.find(({ episode }) => id.startsWith(stepId(episode, "")));
  if (!row) return;
  row.fill();
  Object.assign(row.node, { hidden: false, open: true });
  document.querySelector(".linked")?.classList.remove("linked");
  byId(id)?.classList.add("linked");
  (byId(id) ?? row.node).scrollIntoView({ block: "center" });
}

// The charts

let dashboard, drawnNarrow;

// Take width out of the plot itself, since scaling the picture would make its text too small to read.
function squeeze(panel) {
  const excess = panel.width - NARROW_PLOT;
  if (!(excess > 0 && panel.layer)) return;
  panel.width -= excess;
  if (panel.title?.subtitle) panel.title.subtitle = panel.title.subtitle.join(" ").match(/\S.{0,42}(?= |$)/g);
  for (const { mark, encoding } of panel.layer) {
    if (mark.x > excess) mark.x -= excess;
    if (encoding?.x?.scale?.range) encoding.x.scale.range[1] -= excess;
    if (encoding?.x?.axis) encoding.x.axis.labelOverlap = true;
    if (encoding?.color?.legend) encoding.color.legend.columns = 2;
  }
}

function fitted(original) {
  const spec = structuredClone(original);
  if (drawnNarrow && spec.hconcat) {
    const [left, right] = spec.hconcat;
    // Read across, as on a wide screen.
    const panels = [...left.vconcat, ...right.vconcat].map((_, row) => [left.vconcat[row], right.vconcat[row]]);
    Object.assign(spec, left, { vconcat: panels.flat().filter(Boolean), bounds: "full", spacing: 28 });
    delete spec.hconcat;
  }
  if (drawnNarrow && spec.facet) spec.columns = 1;
  if (drawnNarrow) (spec.vconcat ?? [spec.spec ?? spec]).forEach(squeeze);
  return spec;
}

// The title becomes HTML, which wraps where an SVG's would shrink the chart.
async function draw(container, original) {
  const { title, ...untitled } = original;
  const spec = fitted(untitled);
  const canvas = element("div");
  container.replaceChildren(
    container.id === "dashboard" ? "" : element("h3", "", title.text),
    element("p", "note", title.subtitle.join(" ")),
    canvas,
  );
  container.vegaView?.finalize();
  // Vega warns of an "infinite extent" whenever a choice leaves a panel empty.
  const options = { actions: false, renderer: "svg", mode: "vega-lite", logLevel: ERRORS_ONLY };
  const { view } = await vegaEmbed(canvas, spec, options);
  container.vegaView = view;
  return view;
}

function showPicks() {
  filterRows();
  if (!dashboard) return;
  for (const field of FIELDS) {
    const { value } = picks[field];
    const chosen = value ? [{ unit: "", fields: [{ type: "E", field }], values: [value] }] : [];
    dashboard.data(`pick_${field}_store`, chosen);
  }
  dashboard.runAsync();
}

async function drawAll() {
  [dashboard, drawnNarrow] = [undefined, narrow.matches];
  const view = await draw(byId("dashboard"), data.dashboard);
  if (data.dashboard.params) {
    dashboard = view;
    showPicks();
    for (const field of FIELDS) {
      view.addSignalListener(`pick_${field}`, (_, chosen) => {
        picks[field].value = chosen[field]?.[0] ?? "";
        filterRows();
      });
    }
  }
  for (const [place, spec] of data.charts.entries()) {
    const cards = byId("charts");
    const card = cards.children[place] ?? cards.appendChild(element("div", "card chart"));
    await new Promise((resume) => setTimeout(resume));
    card.classList.toggle("wide", (await draw(card, spec)).container().querySelector("svg").width.baseVal.value > 780);
  }
  document.body.dataset.ready = "true";
}

for (const pick of Object.values(picks)) pick.addEventListener("change", showPicks);
byId("search").addEventListener("input", filterRows);
byId("clear").addEventListener("click", () => {
  for (const control of [...Object.values(picks), byId("search")]) control.value = "";
  showPicks();
});
byId("show-all").addEventListener("click", () => {
  everyRow = true;
  filterRows();
});
document.addEventListener("click", (event) => {
  const link = event.target.closest?.('a[href^="#episode-"]');
  if (link) reveal(link.hash);
});
addEventListener("hashchange", () => reveal(location.hash));

filterRows();
let drawing = drawAll().then(() => reveal(location.hash));
narrow.addEventListener("change", () => {
  drawing = drawing.then(() => drawnNarrow === narrow.matches || drawAll());
});
