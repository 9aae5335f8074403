// A form that only chooses what to show is sent as soon as it changes.
document.querySelectorAll("form[data-auto]").forEach(form => {
  // A date changes at each key, so what is typed waits for Enter.
  let typing = false;
  form.addEventListener("keydown", () => typing = true);
  form.addEventListener("keyup", ({key, target}) => key === "Enter" && target.matches("select") &&
    !target.selectedOptions[0].defaultSelected && form.requestSubmit());
  form.addEventListener("pointerdown", () => typing = false);
  form.addEventListener("change", () => typing || form.requestSubmit());
});

// One box ticks all the bookings of a list.
document.querySelectorAll("[data-tick-all]").forEach(all => {
  const boxes = [...all.form.querySelectorAll("[name=booking]")];
  all.closest("label").hidden = false;
  all.addEventListener("change", () => boxes.forEach(box => box.checked = all.checked));
  boxes.forEach(box => box.addEventListener("change", () => all.checked = boxes.every(other => other.checked)));
});

// A file that is too large is refused before it is sent.
document.querySelectorAll("[type=file][data-most]").forEach(field => field.addEventListener("change", () => {
  field.setCustomValidity(field.files[0]?.size > field.dataset.most ? field.dataset.tooLarge : "");
  field.reportValidity();
}));
