/** A text that is shown once, selected for copying. The clipboard API is withheld over plain HTTP. */
export function Secret({ name, text, note }: { name: string; text: string; note: string }) {
  return (
    <label class="field secret" key={text}>
      <span>{name}</span>
      <input
        readOnly
        value={text}
        ref={(input) => input?.select()}
        onFocus={(event) => event.currentTarget.select()}
      />
      <small class="muted">{note}</small>
    </label>
  );
}
