// A form that only chooses what to show is sent as soon as it changes.
document.querySelectorAll("form[data-auto]").forEach(form => {
  // A date changes at each key, so what is typed waits for Enter.
  let typing = false;
  form.addEventListener("keydown", () => typing = true);
  form.addEventListener("pointerdown", () => typing = false);
  form.addEventListener("change", () => typing || form.requestSubmit());
});

// A file that is too large is refused before it is sent.
document.querySelectorAll("[type=file][data-most]").forEach(field => field.addEventListener("change", () => {
  field.setCustomValidity(field.files[0]?.size > field.dataset.most ? field.dataset.tooLarge : "");
  field.reportValidity();
}));
