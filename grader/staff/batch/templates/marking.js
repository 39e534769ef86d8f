"use strict";
// The server decides everything. This script sends each key press or form as a request, strictly
// in order, and shows the regions that come back. The address holds the place, for a reload.
const SLOW = { update: "Running the batch...", preview: "Grading the class with this answer...", accept: "Accepting..." };
const ALIASES = { ArrowRight: "j", ArrowLeft: "k" };

const byId = (id) => document.getElementById(id);
const address = new URLSearchParams(location.hash.slice(1));
let page = { at: { question: Number(address.get("question")) || 0, answer: address.get("answer") ?? "" }, regions: {} };
let share = address.get("share") ?? "1/1";
let queue = Promise.resolve();
let waiting = 0;
let drawing = Promise.resolve();

/** Queues a request. `fields` may be a function, which is called when the request's turn comes. */
function send(fields) {
  waiting += 1;
  document.body.ariaBusy = "true";
  byId("status").textContent = SLOW[fields.action] ?? "...";
  queue = queue.then(async () => {
    // After a failure, keys that were typed ahead must not land on the wrong answer.
    if (byId("error").hidden) await exchange(typeof fields === "function" ? fields() : fields);
    waiting -= 1;
    document.body.ariaBusy = String(waiting > 0);
    if (!byId("error").hidden) byId("status").textContent = "";
  });
}

async function exchange(fields) {
  let reply;
  try {
    const body = JSON.stringify({ ...page.at, student: page.student, seen: page.seen, share, whole: byId("show-whole").checked, ...fields });
    reply = await (await fetch("", { method: "POST", headers: { "Content-Type": "application/json" }, body })).json();
  } catch {
    reply = { error: "The server gave no answer. Earlier marks are safe. Run grader mark again, and open the new address." };
  }
  if (reply.error) {
    byId("error").firstChild.innerHTML = `Not saved. ${reply.error}`;
    byId("error").hidden = false;
    return;
  }
  show(reply);
  if (waiting === 1) byId("status").textContent = reply.message;
  if (reply.output) {
    byId("output").querySelector("pre").textContent = reply.output;
    byId("accept").hidden = fields.action !== "preview";
    byId("output").showModal();
  }
}

function show(next) {
  for (const region of document.querySelectorAll("[data-region]")) {
    const html = next.regions[region.dataset.region];
    if (html !== page.regions[region.dataset.region]) region.innerHTML = html;
  }
  for (const frame of document.querySelectorAll("[data-pdf]")) drawing = drawing.then(() => showPdf(frame));
  for (const link of document.querySelectorAll(".rendered a")) link.target = "_blank";
  if (next.at.answer !== page.at.answer) scrollTo(0, 0);
  page = next;
  document.body.dataset.kind = page.kind;
  keepAddress();
}

/** Has the server draw a PDF, unless the marker has moved on. Keys don't wait for this. */
async function showPdf(frame) {
  if (!frame.isConnected) return;
  try {
    const body = Uint8Array.from(atob(frame.dataset.pdf), (letter) => letter.charCodeAt(0));
    frame.outerHTML = await (await fetch("pdf", { method: "POST", body })).text();
  } catch {
    frame.replaceWith("This PDF can't be shown.");
  }
}

function keepAddress() {
  const names = byId("hide").checked ? "hidden" : "shown";
  history.replaceState(null, "", `#${new URLSearchParams({ ...page.at, share, names })}`);
}

/** Takes the keyboard to a form or a field. */
function enter(control) {
  const field = control.querySelector("input") ?? control;
  if (control.dataset.action === "comment" && !waiting) field.value = page.comment;
  if (control.dataset.action === "line") for (const each of document.querySelectorAll(".source")) each.open = true;
  control.classList.add("opening");
  field.focus();
  control.classList.remove("opening");
  field.select();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || byId("output").open) return;
  if (event.target.matches("select, input:not([type=checkbox])")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const key = ALIASES[event.key] ?? event.key;
  const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  // A digit is sent even if the rubric isn't shown yet, as just after an entry was added.
  if (/^[1-9]$/.test(key)) send({ action: "toggle", number: String(key - 1) });
  else if (!control) return;
  else if (control.matches("form, #share")) enter(control);
  else control.click();
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const line = event.target.closest("[data-kind=item] #answer .code > span");
  if (line && getSelection().isCollapsed) {
    const form = document.querySelector("form[data-action=line]");
    const part = line.closest("[data-part]");
    const offset = [...part.querySelectorAll(".code > span")].indexOf(line);
    form.elements.number.value = `${part.dataset.part}${Number(part.dataset.firstLine) + offset}`;
    form.elements.text.focus();
  }
  const { action, number, text, answer, student } = event.target.closest("button")?.dataset ?? {};
  if (action === "dismiss") byId("error").hidden = true;
  else if (action === "question") send(() => ({ question: page.at.question + Number(number), answer: "" }));
  else if (action) send({ action, number, text });
  else if (answer) send({ answer });
  else if (student) send({ student });
});

document.querySelector("aside").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!byId("error").hidden) return;
  const form = event.target;
  const typed = Object.fromEntries(new FormData(form));
  send({ action: form.dataset.action, ...typed });
  form.reset();
  document.activeElement.blur();
  event.currentTarget.scrollTop = 0;
  // What could not be saved goes back into its fields.
  queue.then(() => {
    if (!byId("error").hidden) for (const name in typed) form.elements[name].value = typed[name];
  });
});

byId("question").addEventListener("change", ({ target }) => {
  send({ question: Number(target.value), answer: "" });
  target.blur();
});
byId("share").addEventListener("change", ({ target }) => {
  if (!target.reportValidity()) return;
  share = target.value || "1/1";
  send({ answer: "" });
  target.blur();
});
byId("show-whole").addEventListener("change", () => send({}));
byId("hide").addEventListener("change", keepAddress);
window.addEventListener("beforeunload", (event) => waiting && event.preventDefault());

byId("share").value = share;
byId("hide").checked = address.get("names") === "hidden";
send({});
