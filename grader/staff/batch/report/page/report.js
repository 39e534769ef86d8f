"use strict";
// Students' text reaches the page only as text nodes.
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const students = data.students.map(
  ([id, name, email, others, total, status, notes, groups, place]) => ({
    id, name, total, status, notes, groups, place,
    text: folded(`${id} ${name} ${email} ${others}`),
  }),
);
let matches = [];

function element(tag, children, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[children].flat());
  return made;
}

function row(student) {
  const open = element("button", student.name || student.id, { onclick: () => show(student) });
  return element("tr", [
    element("td", open),
    element("td", student.id),
    element("td", String(student.total ?? ""), { className: "count" }),
    element("td", student.groups.map((n) => element("a", String(n), { href: `#group-${n}` }))),
    element("td", [student.status, ...student.notes].filter(Boolean).join(" · ")),
  ]);
}

function showMore() {
  const rows = byId("rows");
  rows.append(...matches.slice(rows.children.length, rows.children.length + PAGE).map(row));
  byId("more").hidden = rows.children.length >= matches.length;
}

function search() {
  const words = folded(byId("search").value).split(/\s+/);
  const [group, order] = [Number(byId("group").value), Number(byId("order").value)];
  matches = students.filter(
    (s) => (!group || s.groups.includes(group)) && words.every((word) => s.text.includes(word)),
  );
  if (order) matches.sort((a, b) => order * ((a.total ?? -1) - (b.total ?? -1)));
  byId("found").textContent = `${matches.length} of ${students.length}`;
  byId("rows").replaceChildren();
  showMore();
}

async function feedbackAt([block, index]) {
  const bytes = Uint8Array.from(atob(data.blocks[block]), (letter) => letter.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(unpacked).json())[index];
}

async function show(student) {
  const [notes, tests] = student.place ? await feedbackAt(student.place) : [["No submission."], []];
  const who = student.name ? `${student.name} (${student.id})` : student.id;
  byId("whose").textContent = `${who}: ${student.total ?? "no grade"}`;
  byId("tests").replaceChildren(
    ...[...student.notes, ...notes].map((note) => element("p", note, { className: "notice" })),
    ...tests.flatMap(([name, points, passed, text]) => [
      element("h3", `${passed ? "✓" : "✗"} ${name}: ${points}`, { className: passed ? "passed" : "" }),
      ...(text ? [element("pre", text)] : []),
    ]),
  );
  byId("feedback").showModal();
  byId("feedback").scrollTop = 0;
}

for (const id of ["search", "group", "order"]) byId(id).addEventListener("input", search);
byId("more").addEventListener("click", showMore);
document.addEventListener("click", ({ target }) => {
  const link = target.closest('a[href^="#group-"]');
  if (link) Object.assign(byId(link.hash.slice(1)), { open: true, hidden: false });
  if (target.id === "all-groups") {
    for (const group of document.querySelectorAll(".group")) group.hidden = false;
    target.remove();
  }
  if (target.dataset.group) {
    byId("group").value = target.dataset.group;
    byId("search").value = "";
    search();
    byId("students").scrollIntoView();
  }
});
search();
