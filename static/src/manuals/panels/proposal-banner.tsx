import { LoaderCircle, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { IconButton, MainButton } from "../../ui/controls";
import type { Command } from "../../ui/shortcuts";

interface Props {
  text: string;
  isBusy?: boolean;
  accept?: Command;
  acceptText?: string;
  onDismiss(): void;
  /** Further buttons. */
  children?: ComponentChildren;
}

export function ProposalBanner({ text, isBusy, accept, acceptText = "Accept", onDismiss, children }: Props) {
  return (
    <div class="banner" role="status">
      {isBusy && <LoaderCircle class="spin" aria-hidden="true" />}
      <span>{text}</span>
      {accept && <MainButton command={accept} text={acceptText} />}
      {children}
      <IconButton icon={X} name="Dismiss the proposal" keys="Escape" onClick={onDismiss} />
    </div>
  );
}
