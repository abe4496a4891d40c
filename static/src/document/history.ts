/** The undo and redo stacks that follow from one person's patches. Redoing is undoing an undo. */
export class History {
  readonly undoable: string[] = [];
  readonly redoable: string[] = [];

  note(id: string, undoes?: string | null): void {
    if (!undoes) {
      this.undoable.push(id);
      this.redoable.length = 0;
    } else if (remove(this.undoable, undoes)) this.redoable.push(id);
    else if (remove(this.redoable, undoes)) this.undoable.push(id);
  }

  forget(id: string): void {
    remove(this.undoable, id);
    remove(this.redoable, id);
  }
}

function remove(stack: string[], id: string): boolean {
  const at = stack.lastIndexOf(id);
  if (at >= 0) stack.splice(at, 1);
  return at >= 0;
}
