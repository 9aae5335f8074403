// The script of a page that has the person's key for a moment. The key is made here, or from
// their recovery code, signs what the server has prepared, and is never sent or stored.
//
// <form data-root-key="/base" hidden> has a <fieldset data-step> for each screen:
//   check     posts the fields to /base/check, to find mistakes early;
//   show      makes a key, and shows its code in data-code and data-save;
//   confirm   has that code typed into data-typed-code;
//   enter     takes the key from the code in data-typed-code;
//   choose    sends any file in data-file to /base/file in pieces, signs /base/challenge,
//             and shows in data-choices what /base/choices gives for that.
// After the last screen it posts the fields and "root" to /base/options, and makes a passkey;
// posts that to /base/messages; and posts their signatures to /base/signatures. Join.go has the answers.
const form = document.querySelector("form[data-root-key]");
const steps = [...form.querySelectorAll("[data-step]")];
const part = name => document.querySelector(`[data-${name}]`);

// A code is the 32-byte seed and the first 3 bytes of its SHA-256, in Crockford's base 32.
const letters = "0123456789ABCDEFGHJKMNPQRSTVWXYZ", codeLength = 56;
const bitsOf = (numbers, width) => [...numbers].map(n => n.toString(2).padStart(width, "0")).join("");
const numbersOf = (bits, width) => bits.match(new RegExp(`.{${width}}`, "g")).map(group => parseInt(group, 2));
const plain = typed => typed.normalize("NFKC").toUpperCase().replace(/[^0-9A-Z]/g, "").replace(/O/g, "0").replace(/[IL]/g, "1");

async function codeOf(seed) {
  const sum = new Uint8Array(await crypto.subtle.digest("SHA-256", seed));
  return numbersOf(bitsOf([...seed, ...sum.slice(0, 3)], 8), 5).map(n => letters[n]).join("");
}

// People paste a code with its label, or with a whole note around it, so the checksum finds it. recoverycode.go does the same.
async function seedOf(typed) {
  const all = plain(typed);
  for (let at = 0; at + codeLength <= Math.min(all.length, 4000); at++) {
    const code = all.slice(at, at + codeLength);
    const values = [...code].map(letter => Math.max(letters.indexOf(letter), 0));
    const seed = new Uint8Array(numbersOf(bitsOf(values, 5), 8).slice(0, 32));
    if (await codeOf(seed) === code) return seed;
  }
  const length = all.length === codeLength ? "" : ` A code has ${codeLength} letters and digits, in 14 groups, and this has ${all.length}.`;
  throw new Error(`There is a typing mistake in that code.${length} Compare it, group by group, with the one that you saved.`);
}

const fromBase64 = text => Uint8Array.from(atob(text), c => c.charCodeAt(0));
const toBase64 = buffer => btoa(String.fromCharCode(...new Uint8Array(buffer)));
// WebCrypto takes a seed only after this PKCS #8 header.
const pkcs8 = fromBase64("MC4CAQAwBQYDK2VwBCIEIA==");
const keyOf = seed => crypto.subtle.importKey("pkcs8", new Uint8Array([...pkcs8, ...seed]), "Ed25519", true, ["sign"]);

// Each is kept once it has been got, so that trying again goes on from the call that failed.
let seed, ticket, credential, messages;

async function post(path, more = [], body = new URLSearchParams()) {
  const fields = [...form.querySelectorAll("[name]")].filter(field => field.type !== "checkbox" || field.checked);
  for (const [name, value] of [...fields.map(field => [field.name, field.value]), ...more]) body.append(name, value);
  const answer = await fetch(`${form.dataset.rootKey}/${path}`, {method: "POST", body}).catch(() => {
    throw new Error("There is no connection. Nothing is lost; try again.");
  });
  if (answer.ok) return answer.json();
  if (answer.status < 429) ticket = credential = messages = undefined;
  throw new Error(await answer.text());
}

const rootField = async () => ["root", (await crypto.subtle.exportKey("jwk", await keyOf(seed))).x];

async function signatureFields(messages) {
  const key = await keyOf(seed);
  return Promise.all(messages.map(async message => ["signature", toBase64(await crypto.subtle.sign("Ed25519", key, fromBase64(message)))]));
}

async function upload(file) {
  const size = 512 * 1024, pieces = ["pieces", Math.ceil(file.size / size)];
  for (let number = 0; number < pieces[1]; number++) {
    await post("file", [pieces, ["number", number], ["piece", file.slice(number * size, (number + 1) * size)]], new FormData());
  }
  return [pieces];
}

async function finish() {
  const root = await rootField();
  if (!credential) {
    const begun = await post("options", [root]);
    ticket = ["ticket", begun.ticket];
    credential = await navigator.credentials.create({publicKey: PublicKeyCredential.parseCreationOptionsFromJSON(begun.options.publicKey)});
  }
  messages ??= (await post("messages", [root, ticket, ["credential", JSON.stringify(credential)]])).messages;
  const {next} = await post("signatures", [ticket, ...await signatureFields(messages)]);
  seed = undefined;
  part("typed-code").value = "";
  location.replace(next + location.hash);
}

const onEntering = {
  async show() {
    seed ??= crypto.getRandomValues(new Uint8Array(32));
    const code = (await codeOf(seed)).match(/.{4}/g).join(" ");
    part("code").textContent = code;
    part("save").href = URL.createObjectURL(new Blob([code + "\n"], {type: "text/plain"}));
    part("save").download = `pencil-recovery-code-${location.hostname}.txt`;
  },
  async choose() {
    ticket = credential = messages = undefined;
    part("choices").replaceChildren();
    const file = part("file") ? await upload(part("file").files[0]) : [];
    const challenge = await post("challenge");
    const proof = [await rootField(), ["challenge", challenge.ticket], ...await signatureFields(challenge.messages)];
    part("choices").innerHTML = (await post("choices", [...proof, ...file])).choices;
  },
};

const onLeaving = {
  check: () => post("check"),
  async confirm() {
    const typed = plain(part("typed-code").value);
    const code = await codeOf(seed);
    const matches = typed.includes(code) || typed.length >= 8 && code.endsWith(typed);
    if (!matches) throw new Error("That is not your code. Look at it again, and check what you saved.");
  },
  async enter() {
    seed = await seedOf(part("typed-code").value);
  },
};

let shown = 0;

async function show(index) {
  await onEntering[steps[index].dataset.step]?.();
  shown = index;
  steps.forEach((step, i) => step.hidden = step.disabled = i !== index);
  part("error").hidden = true;
  steps[index].querySelector("h2")?.focus();
}

function complain(text) {
  part("error").textContent = text;
  part("error").hidden = false;
  part("error").focus();
}

// Each screen is an entry in the history, so that Back does not lose the code. Each has the person's
// details too, since a phone may load the page again while they are in their password manager.
const detailFields = [...form.querySelectorAll("[data-step=check] input[name]")];
function pushStep() {
  const details = detailFields.map(field => field.value);
  history.replaceState({...history.state, details}, "");
  history.pushState({step: shown, details}, "");
}

function restoreDetails() {
  const details = history.state?.details;
  history.replaceState(null, "");
  if (!details?.length) return;
  detailFields.forEach((field, i) => field.value = details[i]);
  complain("This page was loaded again, so the recovery code that it showed will not work. Continue, and save the new one in its place.");
}

addEventListener("popstate", ({state}) => show(seed ? state?.step ?? 0 : 0));
form.addEventListener("click", ({target}) => target.matches("[data-back]") && history.back());

// What was prepared is for the boxes that were ticked then.
form.addEventListener("change", ({target}) => target.type === "checkbox" && (ticket = credential = messages = undefined));

form.addEventListener("submit", async event => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  try {
    await onLeaving[steps[shown].dataset.step]?.();
    if (shown === steps.length - 1) return await finish();
    await show(shown + 1);
    pushStep();
  } catch (error) {
    complain(error.name === "NotAllowedError" ? "No passkey was made. Try again, and confirm when your phone asks." : error.message);
  }
  form.ariaBusy = null;
});

// An app's own web view says so, or on iOS leaves Safari's name out. Passkeys seldom work there.
const agent = navigator.userAgent;
const inApp = /; wv\)|FBAN|FBAV|Instagram|Line\/|MicroMessenger/.test(agent) || /iPhone|iPad/.test(agent) && !/Safari/.test(agent) && !navigator.standalone;
const able = window.PublicKeyCredential?.parseCreationOptionsFromJSON && await keyOf(new Uint8Array(32)).catch(() => false);
const begin = () => {
  part("other-browser").remove();
  form.hidden = false;
  restoreDetails();
};
part("address").textContent = location.href;
part("anyway").hidden = !able;
part("anyway").addEventListener("click", begin);
if (able && !inApp) begin();
