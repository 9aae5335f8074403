// The script of a Screen, which screen.go describes. The form works without it.
//   data-refresh   on or around a field: a change to it shows the screen again.
//   data-fixed     on an element that another script fills: a refresh leaves it alone.
//   data-keep      on a field of any other form: Keep, in screen.go.
// The form is aria-busy while it waits, and gets a "refreshed" event afterwards.
const form = document.querySelector("form[data-screen]");
// A field's name hides the form's property of that name, so attributes are read instead.
const action = () => form.getAttribute("action");

const isField = node => node.matches?.("input:not([type=hidden], [type=file]), select, textarea");
const isTick = field => field.type === "checkbox" || field.type === "radio";
const isTyped = field => !isTick(field) && !field.matches("select");
const fields = () => [...form.querySelectorAll("[name]")].filter(isField);
const read = field => isTick(field) ? field.checked : field.value;
const offers = (field, value) => !field.matches("select") || [...field.options].some(option => option.value === value);
const write = (field, value) => {
  if (read(field) !== value && offers(field, value)) field[isTick(field) ? "checked" : "value"] = value;
};
const served = field => {
  if (isTick(field)) return field.defaultChecked;
  if (isTyped(field)) return field.defaultValue;
  return (field.querySelector("option[selected]") ?? field.options[0])?.value ?? "";
};

// identity says which nodes of two renderings are the same. Unless a button has an
// id, its value is part of it, so that it never changes its meaning under a finger.
const identity = node => {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  const control = node.matches("label") && node.querySelector("[name]") || node;
  const value = control.matches("button:not([id]), option") || isTick(control) ? control.value : "";
  // Holding controls tells a card of fields from a note that appears beside it.
  return [node.nodeName, Boolean(node.querySelector("[name]")), node.getAttribute("id"), control.getAttribute("name"), value].join(" ");
};

// update makes a node like a fresh one, and keeps the elements that are in both,
// with their focus. Sent has each field's value as the server got it.
function update(node, fresh, sent) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.matches("[data-fixed]")) return;
  const shown = isField(node) ? read(node) : undefined, answered = isField(node) ? read(fresh) : undefined;
  const typing = isField(node) && isTyped(node) && node === document.activeElement && !sent.byButton;
  const spared = name => name === "open" || typing && name === "value";
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !spared(name)) node.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (node.getAttribute(name) !== value && !(typing && name === "value")) node.setAttribute(name, value);
  }
  if (typing) return;
  updateChildren(node, fresh, sent);
  if (isField(node)) write(node, shown === sent.values.get(node) || !offers(node, shown) ? answered : shown);
}

// pair maps fresh nodes to old ones of the same identity, in order. It keeps as
// much as it can, and above all the focus: a weighted longest common subsequence.
function pair(old, fresh) {
  const have = old.map(identity), want = fresh.map(identity);
  const worth = old.map(node => node.contains(document.activeElement) ? 1e9 : node.outerHTML?.length ?? 1);
  const best = [...have, ""].map(() => Array(want.length + 1).fill(0));
  const paired = (i, j) => have[i] === want[j] ? worth[i] + best[i + 1][j + 1] : -1;
  for (let i = have.length - 1; i >= 0; i--) {
    for (let j = want.length - 1; j >= 0; j--) best[i][j] = Math.max(paired(i, j), best[i + 1][j], best[i][j + 1]);
  }
  const pairs = new Map();
  for (let i = 0, j = 0; i < have.length && j < want.length;) {
    if (best[i][j] === paired(i, j)) pairs.set(fresh[j++], old[i++]);
    else if (best[i][j] === best[i + 1][j]) i++;
    else j++;
  }
  return pairs;
}

function updateChildren(parent, fresh, sent) {
  const old = [...parent.childNodes];
  const kept = pair(old, [...fresh.childNodes]);
  const staying = new Set(kept.values());
  old.filter(node => !staying.has(node)).forEach(node => node.remove());
  let last = null;
  for (const child of [...fresh.childNodes]) {
    const node = kept.get(child) ?? child;
    if (node !== child) update(node, child, sent);
    else if (last) last.after(node);
    else parent.prepend(node);
    last = node;
  }
}

// The draft is what was typed, kept in the tab for a reload or Back.
const edited = new Set();
const draftName = () => {
  if (form.dataset.draft) return "draft " + form.dataset.draft;
  if (!history.state?.draft) history.replaceState({draft: "draft " + Math.random()}, "");
  return history.state.draft;
};
const inStorage = use => {
  try {
    return use(sessionStorage);
  } catch {
    return null; // A browser that blocks cookies blocks this too.
  }
};

function saveDraft() {
  const kept = fields().filter(field => edited.has(field.name) && field.type !== "password");
  inStorage(storage => storage.setItem(draftName(), JSON.stringify(kept.map(field => [identity(field), read(field)]))));
}

function restoreDraft() {
  const draft = JSON.parse(inStorage(storage => storage.getItem(draftName()))) ?? [];
  for (const field of fields()) {
    // Fields of one name, such as the rows of a list, are restored in order.
    const at = draft.findIndex(([which]) => which === identity(field));
    if (at < 0) continue;
    write(field, draft.splice(at, 1)[0][1]);
    edited.add(field.name);
  }
}

const keptName = field => "kept " + field.dataset.keep;
function restoreKept() {
  for (const field of document.querySelectorAll("[data-keep]")) {
    field.value ||= inStorage(storage => storage.getItem(keptName(field))) ?? "";
  }
}
restoreKept();
addEventListener("input", ({target}) => target.dataset.keep && inStorage(storage => storage.setItem(keptName(target), target.value)));
addEventListener("submit", event => {
  if (event.defaultPrevented) return;
  event.target.querySelectorAll("[data-keep]").forEach(field => inStorage(storage => storage.removeItem(keptName(field))));
});

// The answer to a refused form leads to what is wrong, unless the page has chosen a field for that.
const problem = [...document.querySelectorAll("[data-posted] [role=alert]")].find(note => note.offsetParent);
const chosenField = document.querySelector("[autofocus]");
if (problem && chosenField) {
  chosenField.focus(); // In another site's frame the attribute does nothing.
} else if (problem) {
  problem.tabIndex = -1;
  problem.focus();
}

// Only the newest request is answered. A button whose answer is still awaited is sent again with it.
let request, pressed, timer, asked;
const choices = () => JSON.stringify(fields().filter(field => field.closest("[data-refresh]")).map(read));

// tooSoon is a button that could not act, since the screen was being refreshed.
let tooSoon;
const pressAgain = Object.assign(document.createElement("p"), {role: "alert"});
pressAgain.classList.add("note", "warn");
function askToPressAgain() {
  pressAgain.textContent = form.dataset.pressAgain;
  if (tooSoon.offsetParent) (tooSoon.closest(".chips, .row") ?? tooSoon).after(pressAgain);
  else form.prepend(pressAgain);
  pressAgain.scrollIntoView({block: "nearest"});
}

function stopRefreshing() {
  clearTimeout(timer);
  request?.abort();
  form.removeAttribute("aria-busy");
}

function refreshSoon(delay) {
  stopRefreshing();
  asked = choices();
  form.setAttribute("aria-busy", "true");
  timer = setTimeout(refresh, delay);
}

async function refresh() {
  const {signal} = request = new AbortController();
  const sent = {values: new Map(fields().map(field => [field, read(field)])), byButton: Boolean(pressed?.value)};
  const body = new URLSearchParams(new FormData(form));
  body.set("show", pressed?.value ?? "");
  const answer = await fetch(action(), {method: "POST", body, signal, headers: {"Pencil-In-Place": top === self ? "1" : "framed"}}).catch(() => null);
  const html = await answer?.text().catch(() => "") ?? "";
  if (signal.aborted) return;
  const fresh = new DOMParser().parseFromString(html.replace(/<style>.*?<\/style>/gs, ""), "text/html").querySelector("form[data-screen]");
  const target = pressed?.getAttribute("formaction")?.split("#")[1];
  pressed = undefined;
  if (fresh?.getAttribute("action") === action()) {
    pressAgain.remove();
    update(form, fresh, sent);
    history.replaceState(history.state, "", form.dataset.screen);
    asked = choices();
    saveDraft();
    if (target) document.getElementById(target)?.scrollIntoView({block: "nearest"});
    form.dispatchEvent(new Event("refreshed"));
    if (tooSoon) askToPressAgain();
  } else if (answer?.redirected) {
    location.replace(answer.url);
  } else {
    asked = undefined;
    const note = form.querySelector("[data-unanswered]");
    note.hidden = false;
    note.scrollIntoView({block: "nearest"});
  }
  tooSoon = undefined;
  form.removeAttribute("aria-busy");
}

function noteChange({target}) {
  if (!isField(target)) return;
  edited.add(target.name);
  saveDraft();
  if (!target.closest("[data-refresh]") || choices() === asked) return;
  // A field that the awaited button sets has now been chosen anew.
  if (new URLSearchParams(pressed?.value).has(target.name)) pressed = undefined;
  refreshSoon(isTyped(target) ? 250 : 0);
}

let lastSent;
function submit(event) {
  if (event.defaultPrevented) return;
  // A button outside the form asks for the whole page anew.
  if (event.submitter?.name === "show" && form.contains(event.submitter)) {
    event.preventDefault();
    if (event.submitter.value) pressed = event.submitter;
    refreshSoon(0);
    return;
  }
  // What is faded was made for the earlier choices, and the fields lack what an awaited button sets.
  if (form.hasAttribute("aria-busy") && (pressed || event.submitter?.closest(".dependent"))) {
    event.preventDefault();
    tooSoon = event.submitter ?? form.firstElementChild;
    return;
  }
  // The same again within moments is a double tap. Later it is someone who stopped the page, and tries again.
  const body = new URLSearchParams(new FormData(form, event.submitter)) + event.submitter?.getAttribute("formaction");
  if (lastSent?.body === body && event.timeStamp - lastSent.at < 5000) {
    event.preventDefault();
    return;
  }
  lastSent = {body, at: event.timeStamp};
  tooSoon = undefined;
  stopRefreshing();
}

const done = document.querySelector("[data-draft-done]")?.dataset.draftDone;
if (done) inStorage(storage => storage.removeItem("draft " + done));

if (form) {
  asked = JSON.stringify(fields().filter(field => field.closest("[data-refresh]")).map(served));
  if (document.body.hasAttribute("data-posted")) {
    // This makes the page one that a reload fetches, and does not post again.
    history.replaceState(null, "", form.dataset.screen);
    fields().forEach(field => edited.add(field.name));
    saveDraft();
  } else {
    restoreDraft();
  }
  form.addEventListener("input", noteChange);
  form.addEventListener("change", noteChange);
  addEventListener("submit", event => event.target === form && submit(event));
  // The draft, or the browser itself after Back, may have set fields that the page was not made for.
  addEventListener("pageshow", ({persisted}) => {
    lastSent = undefined;
    if (persisted || choices() !== asked) refreshSoon(0);
  });
}
