"use strict";
// The address is the only state: a control changes it, and `follow` shows what it says.
// It is an element's ID, as in #group-12, or as in #show=failed-2&search=one&sort=lowest&student=17.
const ROWS_AT_ONCE = 50;
const GROUPS_AT_ONCE = 30;
const CONTROLS = ["search", "show", "sort"];
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i" };

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const students = data.students.map(
  ([id, name, email, others, submission, total, status, notes, staffNotes, place]) => ({
    id, name, submission, total, status, notes, staffNotes, place,
    text: folded(`${id} ${name} ${email} ${others}`),
    groups: [],
  }),
);
const filters = new Map(Object.entries(data.filters));
const groups = data.groups.map(([line, check, size, members, sample, failure], index) => {
  filters.set(`group-${index + 1}`, members);
  for (const member of members) students[member].groups.push(index + 1);
  return { line, check, size, sample: students[sample], failure };
});
let matches = [];
let listed = null; // the controls' values that `matches` is for
let isTyping = false;

/** A text as it is searched: in lower case, and without accents or apostrophes. */
function folded(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/[\p{M}'’]/gu, "");
  return bare.replace(/\P{ASCII}/gu, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

/** A new element. Text among its children stays text. */
function element(tag, children, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[children].flat());
  return made;
}

const unbroken = (text) => element("span", text, { className: "whole" });

/** The nodes of a message, in which a name between backticks is set as code. */
const prose = (text) => text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? element("code", part) : part));

// The address

function state() {
  return new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
}

function addressWith(changes) {
  const wanted = Object.entries({ ...Object.fromEntries(state()), ...changes });
  return `#${String(new URLSearchParams(wanted.filter(([, value]) => value))) || "students"}`;
}

/** Notes how far the list is unfolded and scrolled, so that Back returns to that place. */
function rememberPlace() {
  history.replaceState({ rows: byId("rows").children.length, top: scrollY }, "");
}

function go(address, { replace = false } = {}) {
  rememberPlace();
  history[replace ? "replaceState" : "pushState"](null, "", address);
  follow();
}

/** Makes the controls, the list, the open student and the open group agree with the address. */
function follow() {
  const wanted = state();
  const show = wanted.get("show");
  if (filters.has(show) && ![...byId("show").options].some((option) => option.value === show)) {
    byId("show").add(new Option(show.replace("group-", "Group "), show));
  }
  for (const id of CONTROLS) {
    const value = wanted.get(id) ?? "";
    if (byId(id).value !== value) byId(id).value = value;
    if (byId(id).selectedIndex < 0) byId(id).selectedIndex = 0;
  }
  listStudents();
  showStudent(wanted.get("student"));
  const number = Number(location.hash.match(/^#group-(\d+)$/)?.[1]);
  if (groups[number - 1]) Object.assign(groupElement(number), { hidden: false, open: true });
  labelMoreGroups();
}

/** Follows an address that a link or a new visit leads to, and takes the keyboard there. */
function arrive() {
  follow();
  if (byId("feedback").open) return;
  if (state().size) {
    byId("students").scrollIntoView();
    byId("found").focus({ preventScroll: true });
  } else if (location.hash) {
    const target = byId(location.hash.slice(1));
    target?.scrollIntoView();
    target?.querySelector("summary, input")?.focus({ preventScroll: true });
  }
}

// The list of students

function studentLink(student, link = element("a", student.name || unbroken(student.id))) {
  link.href = `#${new URLSearchParams({ student: student.id })}`;
  link.dataset.id = student.id;
  return link;
}

function row(student) {
  return element("tr", [
    element("td", studentLink(student)),
    element("td", student.name ? unbroken(student.id) : []),
    element("td", String(student.total ?? ""), { className: "count" }),
    element("td", student.groups.map((n) => element("a", String(n), { href: `#group-${n}` }))),
    element("td", prose([student.status, ...student.notes].filter(Boolean).join(" · "))),
  ]);
}

function listStudents() {
  const [search, show, sort] = CONTROLS.map((id) => byId(id).value);
  const controls = JSON.stringify([search, show, sort]);
  if (controls === listed) return;
  listed = controls;
  const words = folded(search).split(/[\s,;()]+/);
  const chosen = filters.get(show)?.map((place) => students[place]) ?? students;
  matches = chosen.filter((student) => words.every((word) => student.text.includes(word)));
  const sign = sort === "lowest" ? 1 : -1;
  if (sort) matches.sort((a, b) => sign * ((a.total ?? -1e9) - (b.total ?? -1e9)));
  byId("found").textContent = `${matches.length} of ${students.length}`;
  const group = groups[Number(show.match(/^group-(\d+)$/)?.[1]) - 1];
  byId("mistake").hidden = !group;
  if (group) byId("mistake").replaceChildren(element("a", prose(group.line), { href: `#${show}` }), ` in "${group.check}"`);
  byId("rows").replaceChildren();
  addRows();
}

/** Lists further students, and returns the first of their rows. */
function addRows() {
  const count = byId("rows").children.length;
  const rows = matches.slice(count, count + ROWS_AT_ONCE).map(row);
  byId("rows").append(...rows);
  byId("more").hidden = count + rows.length >= matches.length;
  return rows[0];
}

// One student

/** A student's result. Its HTML is from the templates, which escape whatever a student wrote. */
async function resultOf({ place: [block, index] }) {
  const bytes = Uint8Array.from(atob(byId(`block-${block}`).textContent), (c) => c.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return element("div", [], { innerHTML: (await new Response(unpacked).json())[index] });
}

async function showStudent(id) {
  const dialog = byId("feedback");
  if (!id) return dialog.close();
  const student = students.find((each) => each.id === id);
  byId("tests").replaceChildren();
  if (!dialog.open) dialog.showModal();
  if (!student) return byId("whose").replaceChildren("No student has the ID ", unbroken(id), ".");
  const who = student.name ? [`${student.name} `, unbroken(`(${student.id})`)] : [unbroken(student.id)];
  byId("whose").replaceChildren(...who, ": ", unbroken(String(student.total ?? "no grade")));
  const result = await resultOf(student);
  if (state().get("student") !== student.id) return;
  const from = student.submission ? ["In the download: ", unbroken(student.submission)] : [];
  byId("tests").replaceChildren(
    element("p", from, { className: "quiet" }),
    ...student.staffNotes.map((note) => element("p", prose(note), { className: "notice" })),
    result,
  );
}

// The groups

/** A group's element. The largest come with the page, and the others are made when needed. */
function groupElement(number) {
  if (byId(`group-${number}`)) return byId(`group-${number}`);
  const { line, check, size, sample, failure } = groups[number - 1];
  const summary = element("summary", [
    element("span", String(number), { className: "number" }),
    element("span", [element("strong", prose(line)), element("span", check, { className: "quiet" })], { className: "what" }),
    element("span", [String(size), element("small", size === 1 ? " submission" : " submissions")], { className: "count" }),
  ]);
  const list = element("p", element("a", "List these students", { href: `#show=group-${number}` }));
  const made = element("details", [summary, list], { className: "card group", id: `group-${number}` });
  const addExample = async () => {
    const example = (await resultOf(sample)).querySelector(`[data-failure="${failure}"]`);
    example.querySelector("h4")?.append(" from ", studentLink(sample));
    summary.after(example);
  };
  made.addEventListener("toggle", addExample, { once: true });
  const later = [...byId("group-list").children].find((each) => Number(each.id.split("-")[1]) > number);
  return byId("group-list").insertBefore(made, later ?? null);
}

function unseenGroups() {
  return groups.map((_, index) => index + 1).filter((n) => byId(`group-${n}`)?.hidden ?? true);
}

function labelMoreGroups() {
  const left = unseenGroups().length;
  Object.assign(byId("more-groups"), { hidden: !left, textContent: `Show more groups (${left} left)` });
}

// What the reader does

for (const id of CONTROLS) {
  byId(id).addEventListener("input", () => {
    go(addressWith({ [id]: byId(id).value }), { replace: isTyping && id === "search" });
    isTyping = id === "search"; // a search is one step back, and not one for each letter
  });
}
byId("search").addEventListener("blur", () => (isTyping = false));
byId("more").addEventListener("click", () => addRows().querySelector("a").focus());
byId("more-groups").addEventListener("click", () => {
  const added = unseenGroups().slice(0, GROUPS_AT_ONCE).map(groupElement);
  for (const group of added) group.hidden = false;
  added[0].querySelector("summary").focus();
  labelMoreGroups();
});
byId("feedback").addEventListener("close", () => {
  if (byId("feedback").open || !state().has("student")) return;
  go(addressWith({ student: "" }));
});
document.addEventListener("click", (event) => {
  const group = event.target.closest(".group > summary")?.parentElement;
  // The click has yet to open or close the group.
  if (group && !group.open) history.replaceState(null, "", `#${group.id}`);
  else if (group && location.hash === `#${group.id}`) history.replaceState(null, "", "#groups");
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const address = link.dataset.id ? addressWith({ student: link.dataset.id }) : link.hash;
  rememberPlace();
  if (address !== location.hash) history.pushState(null, "", address);
  arrive();
});
window.addEventListener("hashchange", () => {
  isTyping = false;
  follow();
  if (!history.state) return byId(location.hash.match(/^#(group-\d+)$/)?.[1])?.scrollIntoView();
  while (byId("rows").children.length < Math.min(history.state.rows, matches.length)) addRows();
  scrollTo(0, history.state.top);
});
for (const link of document.querySelectorAll("[data-student]")) {
  studentLink(students[link.dataset.student], link);
}
arrive();
