/** Generated from the OpenAPI schema. Do not edit it: run `python -m scripts.api_types`. */

export interface Endpoints {
  "GET captures/": {
    body: undefined;
    answer: PaginatedCaptureList;
  };
  "GET captures/{}/": {
    body: undefined;
    answer: Capture;
  };
  "DELETE captures/{}/": {
    body: undefined;
    answer: undefined;
  };
  "GET captures/{}/files/{}/": {
    body: undefined;
    answer: undefined;
  };
  "GET captures/{}/preview/": {
    body: undefined;
    answer: undefined;
  };
  "POST captures/{}/retry/": {
    body: undefined;
    answer: Job;
  };
  "DELETE categories/{}/": {
    body: undefined;
    answer: undefined;
  };
  "PATCH comments/{}/": {
    body: PatchedCommentChangeRequest;
    answer: Comment;
  };
  "DELETE comments/{}/": {
    body: undefined;
    answer: undefined;
  };
  "GET documents/{}/": {
    body: undefined;
    answer: Snapshot;
  };
  "GET documents/{}/agreement/": {
    body: undefined;
    answer: Agreement;
  };
  "GET documents/{}/checks/": {
    body: undefined;
    answer: Checks;
  };
  "GET documents/{}/comments/": {
    body: undefined;
    answer: PaginatedCommentList;
  };
  "POST documents/{}/comments/": {
    body: CommentRequest;
    answer: Comment;
  };
  "GET documents/{}/differences/": {
    body: undefined;
    answer: undefined;
  };
  "GET documents/{}/history/": {
    body: undefined;
    answer: PaginatedHistoryList;
  };
  "GET documents/{}/log/": {
    body: undefined;
    answer: Log;
  };
  "POST documents/{}/patches/": {
    body: Patch;
    answer: Receipt;
  };
  "GET documents/{}/restoring/": {
    body: undefined;
    answer: Restoring;
  };
  "GET documents/{}/review/": {
    body: undefined;
    answer: Review;
  };
  "POST documents/{}/review/": {
    body: ActionRequest;
    answer: Review;
  };
  "POST documents/{}/waivers/": {
    body: WaiverRequest;
    answer: undefined;
  };
  "PATCH fields/{}/": {
    body: PatchedFieldRequest;
    answer: Field;
  };
  "GET fields/{}/uses/": {
    body: undefined;
    answer: Uses;
  };
  "DELETE invitations/{}/": {
    body: undefined;
    answer: undefined;
  };
  "GET jobs/": {
    body: undefined;
    answer: PaginatedJobList;
  };
  "GET jobs/{}/": {
    body: undefined;
    answer: Job;
  };
  "POST jobs/{}/cancel/": {
    body: undefined;
    answer: Job;
  };
  "GET jobs/{}/download/": {
    body: undefined;
    answer: undefined;
  };
  "DELETE jobs/{}/download/": {
    body: undefined;
    answer: undefined;
  };
  "POST jobs/{}/offer-again/": {
    body: undefined;
    answer: Job;
  };
  "GET manuals/": {
    body: undefined;
    answer: PaginatedManualList;
  };
  "GET manuals/{}/": {
    body: undefined;
    answer: Manual;
  };
  "PATCH manuals/{}/": {
    body: PatchedManualRequest;
    answer: Manual;
  };
  "DELETE manuals/{}/": {
    body: undefined;
    answer: undefined;
  };
  "POST manuals/{}/components/": {
    body: Faces;
    answer: ConnectedPieces;
  };
  "POST manuals/{}/copies/": {
    body: PartCopyQuestion;
    answer: Faces;
  };
  "GET manuals/{}/files/{}/": {
    body: undefined;
    answer: undefined;
  };
  "POST manuals/{}/fill/": {
    body: FillQuestion;
    answer: Masks;
  };
  "GET manuals/{}/fitting-kinds/": {
    body: undefined;
    answer: FittingKinds;
  };
  "POST manuals/{}/flood/": {
    body: FloodQuestion;
    answer: Faces;
  };
  "POST manuals/{}/mask-from-pose/": {
    body: CameraQuestion;
    answer: Painted;
  };
  "GET manuals/{}/mesh/": {
    body: undefined;
    answer: undefined;
  };
  "POST manuals/{}/meshes/": {
    body: FormData;
    answer: Faces;
  };
  "GET manuals/{}/pages/{}/picture/": {
    body: undefined;
    answer: undefined;
  };
  "GET manuals/{}/pages/{}/regions/": {
    body: undefined;
    answer: undefined;
  };
  "GET manuals/{}/pages/{}/steps/": {
    body: undefined;
    answer: StepBoxes;
  };
  "GET manuals/{}/pages/{}/strokes/": {
    body: undefined;
    answer: undefined;
  };
  "POST manuals/{}/pose/": {
    body: PoseQuestion;
    answer: Solution;
  };
  "POST manuals/{}/poses/": {
    body: PosesQuestion;
    answer: Job;
  };
  "GET manuals/{}/prediction/": {
    body: undefined;
    answer: NextPrediction;
  };
  "POST manuals/{}/refine/": {
    body: CameraQuestion;
    answer: Fit;
  };
  "POST manuals/{}/regions/": {
    body: RegionQuestion;
    answer: Painted;
  };
  "GET manuals/{}/relations/": {
    body: undefined;
    answer: Relations;
  };
  "POST manuals/{}/restore/": {
    body: undefined;
    answer: Manual;
  };
  "GET manuals/{}/scale/": {
    body: undefined;
    answer: Scale;
  };
  "GET manuals/{}/scores/": {
    body: undefined;
    answer: Scores;
  };
  "GET manuals/{}/segments/": {
    body: undefined;
    answer: undefined;
  };
  "POST manuals/{}/step-proposals/": {
    body: StepQuestion;
    answer: Job;
  };
  "GET manuals/{}/step-proposals/{}/": {
    body: undefined;
    answer: ProposedStep;
  };
  "GET manuals/{}/thumbnail/": {
    body: undefined;
    answer: undefined;
  };
  "GET me/": {
    body: undefined;
    answer: User;
  };
  "PATCH memberships/{}/": {
    body: PatchedMemberRequest;
    answer: Member;
  };
  "DELETE memberships/{}/": {
    body: undefined;
    answer: undefined;
  };
  "POST memberships/{}/password-link/": {
    body: undefined;
    answer: Link;
  };
  "GET memberships/{}/removal/": {
    body: undefined;
    answer: Removal;
  };
  "GET projects/": {
    body: undefined;
    answer: PaginatedProjectList;
  };
  "POST projects/": {
    body: ProjectRequest;
    answer: Project;
  };
  "GET projects/{}/": {
    body: undefined;
    answer: Project;
  };
  "PATCH projects/{}/": {
    body: PatchedProjectRequest;
    answer: Project;
  };
  "DELETE projects/{}/": {
    body: undefined;
    answer: undefined;
  };
  "POST projects/{}/approve-imported/": {
    body: undefined;
    answer: Job;
  };
  "POST projects/{}/bulk/": {
    body: BulkRequest;
    answer: BulkOutcome;
  };
  "GET projects/{}/dashboard/": {
    body: undefined;
    answer: Dashboard;
  };
  "GET projects/{}/definitions/": {
    body: undefined;
    answer: Definitions;
  };
  "GET projects/{}/empty-bin/": {
    body: undefined;
    answer: EmptyingPreview;
  };
  "POST projects/{}/empty-bin/": {
    body: EmptyingRequest;
    answer: Job;
  };
  "POST projects/{}/erase/": {
    body: undefined;
    answer: undefined;
  };
  "POST projects/{}/exports/": {
    body: ExportRequest;
    answer: Job;
  };
  "POST projects/{}/fields/": {
    body: FieldRequest;
    answer: Field;
  };
  "GET projects/{}/formats/": {
    body: undefined;
    answer: Format[];
  };
  "POST projects/{}/imports/": {
    body: FormData;
    answer: Job;
  };
  "GET projects/{}/invitations/": {
    body: undefined;
    answer: PaginatedOpenInvitationList;
  };
  "POST projects/{}/invitations/": {
    body: InvitationRequest;
    answer: Invitation;
  };
  "GET projects/{}/members/": {
    body: undefined;
    answer: PaginatedMemberList;
  };
  "POST projects/{}/next/": {
    body: undefined;
    answer: Work;
  };
  "POST projects/{}/predictions/": {
    body: FormData;
    answer: Job;
  };
  "GET projects/{}/progress-csv/": {
    body: undefined;
    answer: undefined;
  };
  "POST projects/{}/relation-kinds/": {
    body: RelationKindRequest;
    answer: RelationKind;
  };
  "POST projects/{}/releases/": {
    body: ReleaseRequest;
    answer: Job;
  };
  "GET projects/{}/rename-category/": {
    body: undefined;
    answer: Usage;
  };
  "POST projects/{}/rename-category/": {
    body: RenamingRequest;
    answer: Job;
  };
  "POST projects/{}/restore/": {
    body: undefined;
    answer: Project;
  };
  "POST projects/{}/roster/": {
    body: FormData;
    answer: Invited;
  };
  "GET projects/{}/starter-fields/": {
    body: undefined;
    answer: StarterField[];
  };
  "GET projects/{}/thresholds/": {
    body: undefined;
    answer: Threshold[];
  };
  "GET projects/{}/upload-addresses/": {
    body: undefined;
    answer: PaginatedUploadAddressList;
  };
  "POST projects/{}/upload-addresses/": {
    body: UploadAddressRequest;
    answer: NewUploadAddress;
  };
  "GET projects/{}/vocabulary/": {
    body: undefined;
    answer: Category[];
  };
  "POST projects/{}/vocabulary/": {
    body: CellsRequest;
    answer: Category;
  };
  "GET projects/{}/vocabulary-csv/": {
    body: undefined;
    answer: undefined;
  };
  "POST projects/{}/vocabulary-csv/": {
    body: FormData;
    answer: Rows;
  };
  "GET projects/bin/": {
    body: undefined;
    answer: PaginatedProjectList;
  };
  "GET proposals/{}/": {
    body: undefined;
    answer: Proposal;
  };
  "GET proposals/{}/changes/": {
    body: undefined;
    answer: Changes;
  };
  "PATCH relation-kinds/{}/": {
    body: PatchedRelationKindRequest;
    answer: RelationKind;
  };
  "GET relation-kinds/{}/uses/": {
    body: undefined;
    answer: Uses;
  };
  "GET scans/": {
    body: undefined;
    answer: PaginatedScanList;
  };
  "GET scans/{}/": {
    body: undefined;
    answer: Scan;
  };
  "PATCH scans/{}/": {
    body: PatchedScanRequest;
    answer: Scan;
  };
  "DELETE scans/{}/": {
    body: undefined;
    answer: undefined;
  };
  "POST scans/{}/box-fill/": {
    body: BoxQuestion;
    answer: Faces;
  };
  "GET scans/{}/connectivity/": {
    body: undefined;
    answer: Connectivity;
  };
  "POST scans/{}/default-physics/": {
    body: LabelQuestion;
    answer: Physics;
  };
  "GET scans/{}/files/{}/": {
    body: undefined;
    answer: undefined;
  };
  "POST scans/{}/flood/": {
    body: FloodQuestion;
    answer: Faces;
  };
  "POST scans/{}/front/": {
    body: FrontQuestion;
    answer: Front;
  };
  "POST scans/{}/front-parts/": {
    body: FrontEdit;
    answer: FrontOps;
  };
  "POST scans/{}/inside/": {
    body: HitQuestion;
    answer: InsideAnswer;
  };
  "POST scans/{}/joint-copies/": {
    body: JointCopyQuestion;
    answer: JointCopies;
  };
  "POST scans/{}/joint-hits/": {
    body: HitQuestion;
    answer: JointHits;
  };
  "GET scans/{}/mesh/": {
    body: undefined;
    answer: undefined;
  };
  "POST scans/{}/move/": {
    body: MoveRequest;
    answer: Scan;
  };
  "GET scans/{}/photos/": {
    body: undefined;
    answer: BestPhotos;
  };
  "POST scans/{}/photos/": {
    body: undefined;
    answer: Job;
  };
  "GET scans/{}/photos/{}/": {
    body: undefined;
    answer: undefined;
  };
  "GET scans/{}/photos/{}/faces/": {
    body: undefined;
    answer: undefined;
  };
  "POST scans/{}/proposals/": {
    body: ProposalQuestion;
    answer: Job;
  };
  "GET scans/{}/refinement/": {
    body: undefined;
    answer: FinenessChoices;
  };
  "POST scans/{}/refinement/": {
    body: Fineness;
    answer: Job;
  };
  "POST scans/{}/restore/": {
    body: undefined;
    answer: Scan;
  };
  "GET scans/{}/segments/": {
    body: undefined;
    answer: undefined;
  };
  "POST scans/{}/smart-select/": {
    body: ClickQuestion;
    answer: Faces;
  };
  "GET scans/{}/source-faces/": {
    body: undefined;
    answer: undefined;
  };
  "POST scans/{}/suggest-box/": {
    body: FitQuestion;
    answer: BoxRecord;
  };
  "POST scans/{}/suggest-joints/": {
    body: LabelQuestion;
    answer: JointSuggestions;
  };
  "GET scans/{}/suggest-relations/": {
    body: undefined;
    answer: SuggestedRelations;
  };
  "GET scans/{}/textures/{}/": {
    body: undefined;
    answer: undefined;
  };
  "GET scans/{}/thumbnail/": {
    body: undefined;
    answer: undefined;
  };
  "GET scans/{}/trial/": {
    body: undefined;
    answer: LatestTrial;
  };
  "POST scans/{}/trial/": {
    body: undefined;
    answer: Job;
  };
  "GET scans/{}/unlabelled/": {
    body: undefined;
    answer: UnlabelledPatches;
  };
  "GET scans/facets/": {
    body: undefined;
    answer: Facets;
  };
  "GET scenes/": {
    body: undefined;
    answer: PaginatedSceneList;
  };
  "POST scenes/": {
    body: SceneRequest;
    answer: Scene;
  };
  "GET scenes/{}/": {
    body: undefined;
    answer: Scene;
  };
  "PATCH scenes/{}/": {
    body: PatchedSceneRequest;
    answer: Scene;
  };
  "GET tokens/": {
    body: undefined;
    answer: PaginatedTokenList;
  };
  "POST tokens/": {
    body: TokenRequest;
    answer: NewToken;
  };
  "DELETE tokens/{}/": {
    body: undefined;
    answer: undefined;
  };
  "DELETE upload-addresses/{}/": {
    body: undefined;
    answer: undefined;
  };
  "GET work/": {
    body: undefined;
    answer: PaginatedWorkList;
  };
}
export interface PaginatedCaptureList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Capture[];
}
export interface Capture {
  id: number;
  project: number;
  name: string;
  /**
   * * `arriving` - arriving
   * * `running` - running
   * * `done` - done
   * * `failed` - failed
   */
  status: "arriving" | "running" | "done" | "failed";
  /*   */
  progress: number;
  message: string;
  job: string | null;
  scan: number | null;
  /**
   * Its scan's.
   */
  notices: string[] | null;
  previews: number;
  files: CaptureFile[];
  created_at: string;
}
export interface CaptureFile {
  id: number;
  ending: string;
  size: number;
}
export interface Job {
  id: string;
  project: number;
  kind: string;
  title: string;
  author: string | null;
  /**
   * * `queued` - Queued
   * * `running` - Running
   * * `done` - Done
   * * `failed` - Failed
   */
  status: "queued" | "running" | "done" | "failed";
  is_cancelled: boolean;
  progress: number;
  message: string;
  /**
   * Which of these it holds depends on the job's kind.
   */
  result: {
    errors?: string[];
    notices?: string[];
    left_out?: string[];
    passed_over?: string[];
    scans?: number[];
    manuals?: number[];
    captures?: number[];
    sha256?: string;
    statistics?: {
      [k: string]: number;
    };
    splits?: {
      [k: string]: number;
    };
    machine_made?: {
      [k: string]: number;
    };
    tables?: {
      title: string;
      columns: string[];
      rows: {
        name: string;
        values: (number | null)[];
      }[];
    }[];
  };
  /**
   * What an export or a release has built.
   */
  archive: Archive | null;
  created_at: string;
}
export interface Archive {
  /**
   * * `available` - Available
   * * `withheld` - Withheld
   * * `deleted` - Deleted
   */
  status: "available" | "withheld" | "deleted";
  reason: string;
  expires_at: string | null;
}
export interface PatchedCommentChangeRequest {
  text?: string;
  resolved?: boolean;
}
export interface Comment {
  id: number;
  parent: number | null;
  author: string;
  text: string;
  spot: {
    [k: string]: unknown;
  } | null;
  resolved: boolean;
  created_at: string;
}
/**
 * `ops` builds the state from nothing. `history` lists your own patches, each with the one it undoes.
 */
export interface Snapshot {
  revision: number;
  lengths: {
    [k: string]: number;
  };
  ops: (Set1 | Delete | Paint | Relabel)[];
  history: [string, string | null][];
  used_elsewhere: string[];
  /*   */
  refinements: Refinement[];
}
/**
 * Makes a record, or sets some of its fields. A null value removes the field.
 */
export interface Set1 {
  op: "set";
  kind: string;
  id: string;
  fields: {
    [k: string]: unknown;
  };
}
/**
 * Deletes a record. Paint that arrives later for it goes to the successor, if there is one.
 */
export interface Delete {
  op: "delete";
  kind: string;
  id: string;
  /*   */
  successor?: string | null;
}
/**
 * Gives runs of elements a label, or none.
 */
export interface Paint {
  op: "paint";
  array: string;
  label: string | null;
  /**
   * start, count, start, count, ... in rising order
   */
  runs: number[];
}
/**
 * Gives all elements of one label another, or none.
 */
export interface Relabel {
  op: "relabel";
  array: string;
  source: string;
  target: string | null;
}
/**
 * At `revision`, each element became this many `pieces`, which follow one another.
 */
export interface Refinement {
  revision: number;
  pieces: number[];
}
export interface Agreement {
  scores: {
    [k: string]: number;
  };
  legend: string;
}
export interface Checks {
  revision: number;
  findings: Finding[];
  /**
   * The objects or pieces, riskiest first.
   */
  walk: Stop[];
}
export interface Finding {
  key: string;
  phase: string;
  text: string;
  target: string | null;
  face: number | null;
  blocks: boolean;
  waiver: string | null;
}
export interface Stop {
  id: string;
  name: string;
  reasons: string[];
  /**
   * Since the last review; null in the first.
   */
  changed: boolean | null;
}
export interface PaginatedCommentList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Comment[];
}
export interface CommentRequest {
  parent?: number | null;
  text: string;
  spot?: {
    [k: string]: unknown;
  } | null;
  resolved?: boolean;
}
export interface PaginatedHistoryList {
  count: number;
  next: string | null;
  previous: string | null;
  results: History[];
}
export interface History {
  revision: number;
  author: string | null;
  origin: string;
  created_at: string;
  summary: string;
}
/**
 * All entries up to `revision`. Where `more` is true, ask again from there.
 */
export interface Log {
  revision: number;
  more: boolean;
  entries: LogEntry[];
}
/**
 * `effects` is what the patch did. `held` is what it left out because someone else wrote there first.
 */
export interface LogEntry {
  revision: number;
  id: string;
  document: string;
  author: string | null;
  origin: string;
  created_at: string;
  undoes: string | null;
  effects: (Set1 | Delete | Paint | Relabel)[];
  held: (Set1 | Delete | Paint | Relabel)[];
  notices: string[];
}
/**
 * One gesture: either `ops`, or the id of an earlier patch that it `undoes`.
 */
export interface Patch {
  /**
   * Chosen by the sender. Sending it again does nothing.
   */
  id: string;
  /**
   * The latest revision that the sender had seen.
   */
  base: number;
  /*   */
  ops?: (Set1 | Delete | Paint | Relabel)[];
  /*   */
  undoes?: string | null;
  /**
   * Tells one person's devices apart.
   */
  client?: string;
  /*   */
  origin?: "human" | "machine";
}
/**
 * The patch's entry, and, if `after` was given, the others that the sender has not seen.
 */
export interface Receipt {
  entry: LogEntry;
  log: Log | null;
}
export interface Restoring {
  ops: (Set1 | Delete | Paint | Relabel)[];
}
export interface Review {
  /**
   * * `open` - Open
   * * `submitted` - Submitted
   * * `returned` - Returned
   * * `approved` - Approved
   * * `changed` - Changed
   * * `rejected` - Rejected
   */
  status: "open" | "submitted" | "returned" | "approved" | "changed" | "rejected";
  approved_revision: number | null;
  moved_revision: number;
  phases: Phase[];
  guidelines: string;
  /**
   * Why you cannot edit it, if you cannot.
   */
  edit_refusal: string | null;
  /**
   * What an action passed over.
   */
  notices: string[];
}
export interface Phase {
  name: string;
  title: string;
  /**
   * It is accepted before the others are handed out.
   */
  is_gate: boolean;
  /**
   * * `open` - Open
   * * `submitted` - Submitted
   * * `returned` - Returned
   * * `approved` - Approved
   * * `skipped` - Skipped
   */
  status: "open" | "submitted" | "returned" | "approved" | "skipped";
  assignee: string | null;
  reviewer: string | null;
  reason: string;
  reviewed_revision: number | null;
}
export interface ActionRequest {
  /**
   * * `submit` - submit
   * * `approve` - approve
   * * `send_back` - send_back
   * * `skip` - skip
   * * `reopen` - reopen
   */
  action: "submit" | "approve" | "send_back" | "skip" | "reopen";
  /**
   * Default: all that the action suits.
   */
  phases?: string[];
  /**
   * Needed to send back.
   */
  reason?: string;
  /**
   * To approve: the one that you looked at.
   */
  revision?: number;
}
export interface WaiverRequest {
  /**
   * Its key.
   */
  finding: string;
  /**
   * Blank takes the waiver back.
   */
  reason: string;
}
export interface PatchedFieldRequest {
  name?: string;
  /**
   * * `choice` - Choice
   * * `choices` - Choices
   * * `flag` - Flag
   * * `number` - Number
   * * `text` - Text
   */
  type?: "choice" | "choices" | "flag" | "number" | "text";
  choices?: FieldChoiceRequest[];
  /**
   * * `objects` - Objects
   * * `parts` - Parts
   * * `both` - Both
   */
  applies_to?: "objects" | "parts" | "both";
  /**
   * None means all.
   */
  categories?: string[];
  is_required?: boolean;
  is_carried?: boolean;
  is_retired?: boolean;
  /**
   * Makes a change even though values will no longer fit.
   */
  keep_unfit?: boolean;
}
export interface FieldChoiceRequest {
  /**
   * What records hold. Give it to rename a choice.
   */
  key?: string;
  name: string;
  /**
   * Leaving a choice out retires it too.
   */
  is_retired?: boolean;
}
export interface Field {
  id: number;
  key: string;
  name: string;
  /**
   * * `choice` - Choice
   * * `choices` - Choices
   * * `flag` - Flag
   * * `number` - Number
   * * `text` - Text
   */
  type: "choice" | "choices" | "flag" | "number" | "text";
  choices: FieldChoice[];
  /**
   * * `objects` - Objects
   * * `parts` - Parts
   * * `both` - Both
   */
  applies_to: "objects" | "parts" | "both";
  /**
   * None means all.
   */
  categories: string[];
  is_required: boolean;
  is_carried: boolean;
  is_retired: boolean;
}
export interface FieldChoice {
  /**
   * What records hold. Give it to rename a choice.
   */
  key: string;
  name: string;
  /**
   * Leaving a choice out retires it too.
   */
  is_retired: boolean;
}
export interface Uses {
  uses: number;
}
export interface PaginatedJobList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Job[];
}
export interface PaginatedManualList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Manual[];
}
export interface Manual {
  id: number;
  export_id: string;
  category: string;
  name: string;
  source: string;
  licence: string;
  notes: string;
  project: number;
  document: string;
  transform: unknown;
  files: string[];
  notices: string[];
  created_at: string;
  face_count: number;
  /**
   * Sizes are pixels at 96 dpi.
   */
  pages: {
    [k: string]: number | null;
  }[];
  revision: number;
  edited_at: string;
  /**
   * From 0 to 1.
   */
  progress: number;
  /**
   * * `open` - Open
   * * `submitted` - Submitted
   * * `returned` - Returned
   * * `approved` - Approved
   * * `changed` - Changed
   * * `rejected` - Rejected
   */
  status: "open" | "submitted" | "returned" | "approved" | "changed" | "rejected";
}
export interface PatchedManualRequest {
  category?: string;
  name?: string;
  source?: string;
  licence?: string;
  notes?: string;
}
export interface Faces {
  /**
   * start, count, start, count, ... in rising order
   */
  runs: number[];
}
export interface ConnectedPieces {
  pieces: number[][];
}
export interface PartCopyQuestion {
  /**
   * start, count, start, count, ... in rising order
   */
  runs: number[];
  /*   */
  matrix: [
    [number, number, number, number],
    [number, number, number, number],
    [number, number, number, number],
    [number, number, number, number]
  ];
}
export interface FillQuestion {
  step: string;
}
/**
 * Runs of the page's pixels, by rows. `lines` are the pixels that part the regions.
 */
export interface Masks {
  masks: Mask[];
  lines: number[];
}
export interface Mask {
  piece: string;
  runs: number[];
}
export interface FittingKinds {
  kinds: string[];
}
/**
 * A `flat` fill also stops where the surface has turned by `degrees` from the face.
 */
export interface FloodQuestion {
  face: number;
  /*   */
  degrees?: number;
  /*   */
  flat?: boolean;
}
export interface CameraQuestion {
  piece: string;
  camera: PoseRecord;
}
/**
 * An OpenCV camera. Only one from keypoints has an `rms`.
 *
 * One that a search found has its `lead` over the best pose that is turned differently, in IoU.
 */
export interface PoseRecord {
  /*   */
  intrinsic: [[number, number, number], [number, number, number], [number, number, number]];
  /*   */
  extrinsic: [
    [number, number, number, number],
    [number, number, number, number],
    [number, number, number, number],
    [number, number, number, number]
  ];
  /*   */
  rms?: number | null;
  /*   */
  lead?: number | null;
}
/**
 * Runs of what the piece would gain and lose, among the page's pixels and its strokes' bits.
 */
export interface Painted {
  pixels: number[];
  lost_pixels: number[];
  strokes: number[];
  lost_strokes: number[];
}
/**
 * In reading order, each as left, top, right and bottom.
 */
export interface StepBoxes {
  boxes: [number, number, number, number][];
}
/**
 * With a `camera`, that pose is drawn and scored in place of the best one.
 */
export interface PoseQuestion {
  piece: string;
  /*   */
  pairs?: Pair[];
  /*   */
  camera?: PoseRecord | null;
}
export interface Pair {
  /*   */
  point: [number, number, number];
  /*   */
  pixel: [number, number];
}
/**
 * A pose, or the `problem` that prevents one. `suspect` is the position of the likely wrong pair.
 */
export interface Solution {
  /*   */
  pose: Fit | null;
  /*   */
  other: Fit | null;
  /*   */
  suspect: number | null;
  /*   */
  problem: string | null;
}
/**
 * `overlay` is a PNG's data URL and covers `box` on the page. `iou` is null while there is no mask.
 */
export interface Fit {
  /*   */
  intrinsic: [[number, number, number], [number, number, number], [number, number, number]];
  /*   */
  extrinsic: [
    [number, number, number, number],
    [number, number, number, number],
    [number, number, number, number],
    [number, number, number, number]
  ];
  rms: number | null;
  projected: [number, number][];
  errors: number[];
  iou: number | null;
  overlay: string;
  box: number[];
}
/**
 * By default, all pieces that have a mask and no pose.
 */
export interface PosesQuestion {
  /*   */
  pieces?: string[] | null;
}
/**
 * `outdated` counts the predicted steps whose parts have changed since. They are not offered.
 */
export interface NextPrediction {
  next: PredictedStep | null;
  /*   */
  outdated: number;
}
/**
 * Post `ops` to accept it. `picture` is a PNG's data URL: masks are filled, and poses outlined.
 */
export interface PredictedStep {
  step_id: number;
  step: string;
  notes: string[];
  ops: (Set1 | Delete | Paint | Relabel)[];
  picture: string;
}
/**
 * A click is a `path` of one point. With `spare_others`, other pieces keep their pixels and strokes.
 */
export interface RegionQuestion {
  piece: string;
  path: [number, number][];
  /*   */
  erase?: boolean;
  /*   */
  spare_others?: boolean;
}
/**
 * Pairs of parts. `mirrored` are those that are alike only in a mirror, and so cannot be swapped.
 */
export interface Relations {
  connections: [string, string][];
  twins: [string, string][];
  mirrored: [string, string][];
}
/**
 * Both are null for a dataset's model, which comes normalised.
 *
 * `file_units` is how many of the uploaded file's units make one of the stored model's, and `guess` the
 * metres that do, until a `size` record says so.
 */
export interface Scale {
  file_units: number | null;
  guess: number | null;
}
/**
 * By piece. Null where there is a pose but no mask.
 */
export interface Scores {
  iou: {
    [k: string]: number | null;
  };
}
/**
 * Give one of the two. A step keeps the pieces, masks and poses that it has, and they guide the rest.
 */
export interface StepQuestion {
  /*   */
  step?: string | null;
  /*   */
  place?: Place | null;
}
/**
 * A drawing that is no step yet, and the step that it would follow.
 */
export interface Place {
  page: number;
  /*   */
  box: [number, number, number, number];
  /*   */
  after?: string | null;
}
/**
 * `joins_nothing` means that the drawing clearly shows one piece alone, as when it only gets screws.
 */
export interface ProposedStep {
  pieces: ProposedPiece[];
  /*   */
  joins_nothing: boolean;
}
/**
 * `id` is null for a new piece. `pixels` and `strokes` are runs, and empty if it has or gets no mask.
 */
export interface ProposedPiece {
  id: string | null;
  parts: string[];
  pixels: number[];
  strokes: number[];
  pose: PoseRecord | null;
  picture: Picture | null;
}
/**
 * A posed piece. `overlay` is a PNG's data URL and covers `box` on the page.
 */
export interface Picture {
  overlay: string;
  box: number[];
}
export interface User {
  id: number;
  /**
   * Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.
   */
  username: string;
  site_admin: boolean;
}
export interface PatchedMemberRequest {
  /**
   * * `annotator` - Annotator
   * * `verifier` - Verifier
   * * `admin` - Admin
   */
  role?: "annotator" | "verifier" | "admin";
}
export interface Member {
  id: number;
  user: number;
  username: string;
  /**
   * * `annotator` - Annotator
   * * `verifier` - Verifier
   * * `admin` - Admin
   */
  role: "annotator" | "verifier" | "admin";
}
export interface Link {
  /**
   * Works once, within 24 hours.
   */
  link: string;
}
export interface Removal {
  /**
   * Documents that would be freed.
   */
  assignments: number;
  /**
   * Unfinished ones, which would be withdrawn.
   */
  second_opinions: number;
  /**
   * Those that they made, which would be revoked.
   */
  invitations: number;
  /**
   * Likewise.
   */
  upload_addresses: number;
}
export interface PaginatedProjectList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Project[];
}
export interface Project {
  id: number;
  name: string;
  description: string;
  guidelines: string;
  thresholds: {
    [k: string]: number;
  };
  has_descriptions: boolean;
  /**
   * * `annotator` - Annotator
   * * `verifier` - Verifier
   * * `admin` - Admin
   */
  photo_role: "annotator" | "verifier" | "admin";
  created_at: string;
  /*   */
  document_count: number;
  /**
   * The mean labelled share, 0 to 1.
   */
  progress: number;
}
export interface ProjectRequest {
  name: string;
  description?: string;
  guidelines?: string;
  thresholds?: {
    [k: string]: number;
  };
  has_descriptions?: boolean;
  /**
   * * `annotator` - Annotator
   * * `verifier` - Verifier
   * * `admin` - Admin
   */
  photo_role?: "annotator" | "verifier" | "admin";
}
export interface PatchedProjectRequest {
  name?: string;
  description?: string;
  guidelines?: string;
  thresholds?: {
    [k: string]: number;
  };
  has_descriptions?: boolean;
  /**
   * * `annotator` - Annotator
   * * `verifier` - Verifier
   * * `admin` - Admin
   */
  photo_role?: "annotator" | "verifier" | "admin";
}
export interface BulkRequest {
  /**
   * * `assign` - assign
   * * `copy` - copy
   * * `withdraw` - withdraw
   * * `approve` - approve
   * * `send_back` - send_back
   * * `skip` - skip
   * * `reopen` - reopen
   */
  action: "assign" | "copy" | "withdraw" | "approve" | "send_back" | "skip" | "reopen";
  /**
   * Default: all that the action suits.
   */
  phases?: string[];
  /**
   * Needed to send back.
   */
  reason?: string;
  /**
   * To approve: the one that you looked at.
   */
  revision?: number;
  documents: string[];
  /**
   * A username, to assign or copy to.
   */
  assignee?: string | null;
}
export interface BulkOutcome {
  done: number;
  refusals: string[];
}
export interface Dashboard {
  documents: number;
  approved: number;
  phases: PhaseTally[];
  people: Tally[];
  categories: CategoryCount[];
}
/**
 * Of a phase or a person: how many phases have each status, the verdicts, and the active time.
 */
export interface PhaseTally {
  title: string;
  open: number;
  submitted: number;
  returned: number;
  approved: number;
  skipped: number;
  passed: number;
  sent_back: number;
  minutes: number;
  /**
   * Those on which the minutes were spent.
   */
  documents: number;
  kind: string;
  name: string;
}
/**
 * Of a phase or a person: how many phases have each status, the verdicts, and the active time.
 */
export interface Tally {
  title: string;
  open: number;
  submitted: number;
  returned: number;
  approved: number;
  skipped: number;
  passed: number;
  sent_back: number;
  minutes: number;
  /**
   * Those on which the minutes were spent.
   */
  documents: number;
}
export interface CategoryCount {
  kind: string;
  name: string;
  count: number;
}
export interface Definitions {
  fields: Field[];
  relation_kinds: RelationKind[];
  has_descriptions: boolean;
}
export interface RelationKind {
  id: number;
  key: string;
  name: string;
  is_retired: boolean;
}
export interface EmptyingPreview {
  documents: number;
  /**
   * They hold some of the documents, and would be deleted.
   */
  exports: number;
  /**
   * These would be withheld.
   */
  releases: string[];
}
export interface EmptyingRequest {
  /**
   * Default: all in the bin.
   */
  documents?: string[];
}
export interface ExportRequest {
  /**
   * * `assembly` - assembly
   * * `coco` - coco
   * * `frames` - frames
   * * `gltf` - gltf
   * * `ikea-manual` - ikea-manual
   * * `mjcf` - mjcf
   * * `multiscan` - multiscan
   * * `multiscan-raw` - multiscan-raw
   * * `points` - points
   * * `scannet` - scannet
   * * `urdf` - urdf
   * * `usd` - usd
   */
  format:
    | "assembly"
    | "coco"
    | "frames"
    | "gltf"
    | "ikea-manual"
    | "mjcf"
    | "multiscan"
    | "multiscan-raw"
    | "points"
    | "scannet"
    | "urdf"
    | "usd";
  /*   */
  include_unapproved?: boolean;
  /**
   * For `frames`: takes every Nth frame.
   */
  every?: number;
}
export interface FieldRequest {
  name: string;
  /**
   * * `choice` - Choice
   * * `choices` - Choices
   * * `flag` - Flag
   * * `number` - Number
   * * `text` - Text
   */
  type: "choice" | "choices" | "flag" | "number" | "text";
  choices?: FieldChoiceRequest[];
  /**
   * * `objects` - Objects
   * * `parts` - Parts
   * * `both` - Both
   */
  applies_to?: "objects" | "parts" | "both";
  /**
   * None means all.
   */
  categories?: string[];
  is_required?: boolean;
  is_carried?: boolean;
  is_retired?: boolean;
  /**
   * Makes a change even though values will no longer fit.
   */
  keep_unfit?: boolean;
}
export interface Format {
  id: string;
  name: string;
  about: string;
}
export interface PaginatedOpenInvitationList {
  count: number;
  next: string | null;
  previous: string | null;
  results: OpenInvitation[];
}
export interface OpenInvitation {
  id: number;
  /**
   * * `annotator` - Annotator
   * * `verifier` - Verifier
   * * `admin` - Admin
   */
  role: "annotator" | "verifier" | "admin" | "";
  invitee: string;
  issuer: string | null;
  created_at: string;
  expires_at: string;
}
export interface InvitationRequest {
  /**
   * * `annotator` - Annotator
   * * `verifier` - Verifier
   * * `admin` - Admin
   */
  role: "annotator" | "verifier" | "admin";
}
export interface Invitation {
  /**
   * * `annotator` - Annotator
   * * `verifier` - Verifier
   * * `admin` - Admin
   */
  role: "annotator" | "verifier" | "admin";
  /**
   * Works once, within 14 days.
   */
  link: string;
}
export interface PaginatedMemberList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Member[];
}
export interface Work {
  id: string;
  kind: string;
  project: number;
  project_name: string;
  name: string;
  export_id: string;
  /**
   * Of its page under /, and of itself under /api/.
   */
  path: string;
  /**
   * * `open` - Open
   * * `submitted` - Submitted
   * * `returned` - Returned
   * * `approved` - Approved
   * * `changed` - Changed
   * * `rejected` - Rejected
   */
  status: "open" | "submitted" | "returned" | "approved" | "changed" | "rejected";
  progress: number;
  edited_at: string | null;
  phases: Phase[];
}
export interface RelationKindRequest {
  name: string;
  is_retired?: boolean;
}
export interface ReleaseRequest {
  /**
   * * `assembly` - assembly
   * * `coco` - coco
   * * `frames` - frames
   * * `gltf` - gltf
   * * `ikea-manual` - ikea-manual
   * * `mjcf` - mjcf
   * * `multiscan` - multiscan
   * * `multiscan-raw` - multiscan-raw
   * * `points` - points
   * * `scannet` - scannet
   * * `urdf` - urdf
   * * `usd` - usd
   */
  format:
    | "assembly"
    | "coco"
    | "frames"
    | "gltf"
    | "ikea-manual"
    | "mjcf"
    | "multiscan"
    | "multiscan-raw"
    | "points"
    | "scannet"
    | "urdf"
    | "usd";
  /*   */
  include_unapproved?: boolean;
  /**
   * For `frames`: takes every Nth frame.
   */
  every?: number;
  name: string;
}
export interface Usage {
  /**
   * The new name as it would be spelt.
   */
  new: string | null;
  labels: number;
  scans: number;
  /**
   * Of those scans.
   */
  approved: number;
}
export interface RenamingRequest {
  old: string;
  /**
   * It names parts. Otherwise it names objects.
   */
  of_parts?: boolean;
  /**
   * If the vocabulary has it, the two are merged.
   */
  new: string;
}
export interface Invited {
  people: {
    [k: string]: string;
  }[];
  /**
   * The same, for a mail merge.
   */
  csv: string;
}
export interface StarterField {
  name: string;
  /**
   * * `choice` - Choice
   * * `choices` - Choices
   * * `flag` - Flag
   * * `number` - Number
   * * `text` - Text
   */
  type: "choice" | "choices" | "flag" | "number" | "text";
  choices: string[];
  is_carried: boolean;
}
export interface Threshold {
  key: string;
  name: string;
  value: number;
  most: number;
}
export interface PaginatedUploadAddressList {
  count: number;
  next: string | null;
  previous: string | null;
  results: UploadAddress[];
}
export interface UploadAddress {
  id: number;
  name: string;
  created_at: string;
  used_at: string | null;
}
export interface UploadAddressRequest {
  name: string;
}
export interface NewUploadAddress {
  id: number;
  name: string;
  created_at: string;
  used_at: string | null;
  /**
   * Shown only this once.
   */
  address: string;
}
export interface Category {
  id: number;
  name: string;
  /**
   * * `arch` - Architecture
   * * `fixed` - Fixed
   * * `movable` - Movable
   */
  mobility: "arch" | "fixed" | "movable";
  parts: string[];
  motions: {
    /**
     * * `rotation` - rotation
     * * `translation` - translation
     */
    [k: string]: "rotation" | "translation";
  };
  synonyms: string[];
  benchmark_class: string;
  benchmark_id: number | null;
  density: number | null;
  friction: number | null;
  joint_damping: number | null;
  joint_friction: number | null;
}
/**
 * As in the CSV. What is left out stays as it is.
 */
export interface CellsRequest {
  name: string;
  mobility?: string;
  /**
   * door:rotation handle
   */
  parts?: string;
  synonyms?: string;
  benchmark_class?: string;
  /**
   * kg/m³ of an object's box
   */
  density?: string;
  friction?: string;
  /**
   * 1/s
   */
  joint_damping?: string;
  /**
   * Share of a part's weight
   */
  joint_friction?: string;
  /**
   * Refuses a name that is taken.
   */
  is_new?: boolean;
}
export interface Rows {
  rows: number;
}
export interface Proposal {
  frame: FrameRecord;
  summary: string;
  items: ProposedItem[];
  /*   */
  overlay: Overlay | null;
  /*   */
  revisions: {
    [k: string]: number;
  };
}
export interface FrameRecord {
  up: "+x" | "+y" | "+z" | "-x" | "-y" | "-z";
  metres_per_unit: number;
}
/**
 * Accepted as a whole. Set only those `records` that do not exist, unless it `replaces` them.
 *
 * Of attributes, physics and insides, set the fields that are lacking.
 */
export interface ProposedItem {
  title: string;
  /*   */
  standing: "changed" | "missing" | "sure" | "unseen" | "unsure";
  /*   */
  notes: string[];
  /*   */
  paints: ProposedPaint[];
  /*   */
  records: Set1[];
  /*   */
  replaces: boolean;
  /*   */
  label: string | null;
  /*   */
  place: number[] | null;
}
/**
 * Paint only those of the faces that still have the label `over`; null means none.
 */
export interface ProposedPaint {
  label: string;
  over: string | null;
  /**
   * start, count, start, count, ... in rising order
   */
  runs: number[];
}
/**
 * How another scan lies over this one. `matrix`, by rows, is between the two in metres with Z up.
 */
export interface Overlay {
  scan: number;
  matrix: number[];
  same_room: boolean;
  overlap: number;
  agreement: number;
  residual: number;
}
export interface Changes {
  changes: Change[];
}
/**
 * A scan that a proposal was made from, and its edits since. With none, the scan has left the scene.
 */
export interface Change {
  scan: number;
  patches: string[];
}
export interface PatchedRelationKindRequest {
  name?: string;
  is_retired?: boolean;
}
export interface PaginatedScanList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Scan[];
}
export interface Scan {
  id: number;
  project: number;
  scene_name: string;
  export_id: string;
  name: string;
  room_type: string;
  source: string;
  licence: string;
  notes: string;
  scene: number;
  document: string;
  face_count: number;
  files: string[];
  notices: string[];
  created_at: string;
  revision: number;
  edited_at: string;
  /**
   * The labelled share of the area, 0 to 1.
   */
  progress: number;
  /**
   * * `open` - Open
   * * `submitted` - Submitted
   * * `returned` - Returned
   * * `approved` - Approved
   * * `changed` - Changed
   * * `rejected` - Rejected
   */
  status: "open" | "submitted" | "returned" | "approved" | "changed" | "rejected";
  /**
   * The stored mesh's up axis and unit.
   */
  frame: FrameRecord;
}
export interface PatchedScanRequest {
  name?: string;
  room_type?: string;
  source?: string;
  licence?: string;
  notes?: string;
}
/**
 * A box, or faces to fit one to.
 */
export interface BoxQuestion {
  /**
   * start, count, start, count, ... in rising order
   */
  runs?: number[];
  /*   */
  box?: BoxRecord | null;
}
export interface BoxRecord {
  /*   */
  center: [number, number, number];
  /*   */
  axes: [[number, number, number], [number, number, number], [number, number, number]];
  /*   */
  lengths: [number, number, number];
  /*   */
  front: [number, number, number];
  /*   */
  up: [number, number, number];
  /*   */
  fitted?: boolean;
  /*   */
  stamp?: number | null;
  /*   */
  scan_up?: "+x" | "+y" | "+z" | "-x" | "-y" | "-z" | null;
  /*   */
  object_facing?: [[number, number, number], [number, number, number]] | null;
}
/**
 * For the parts of all objects: their centres, the pairs that touch, and what each rides on.
 */
export interface Connectivity {
  centers: {
    /*     */
    [k: string]: [number, number, number];
  };
  contacts: [string, string][];
  bases: {
    [k: string]: string;
  };
}
export interface LabelQuestion {
  label: string;
}
/**
 * What someone typed in place of the vocabulary's defaults, in kilograms, metres, radians and seconds.
 */
export interface Physics {
  /*   */
  mass: number | null;
  /*   */
  friction: number | null;
  /*   */
  joint_damping: number | null;
  /*   */
  joint_friction: number | null;
  /*   */
  attached: boolean | null;
}
/**
 * Side 0 is the one with the doors. Sides 1 to 3 go round the object, and 4 is its top.
 */
export interface FrontQuestion {
  label: string;
  /*   */
  side?: number;
}
/**
 * `axes` are across, up and outward, in metres with Z up. `picture`, a WebP, fills `bounds`.
 */
export interface Front {
  /*   */
  axes: [[number, number, number], [number, number, number], [number, number, number]];
  /*   */
  bounds: [number, number, number, number];
  picture: string;
  outlines: FrontOutline[];
}
/**
 * `bounds` are left, bottom, right and top, in metres along the view's axes. A door `opens` by the edge
 * that has its hinge. With a `label` it is a painted part, of which only what is `edited` changes.
 */
export interface FrontOutline {
  /*   */
  bounds: [number, number, number, number];
  opens: "bottom" | "drawer" | "fixed" | "left" | "right" | "top";
  /*   */
  is_round?: boolean;
  /*   */
  label?: string | null;
  /*   */
  edited?: "nothing" | "opening" | "shape";
}
/**
 * Outlines on a view with these `axes`. The faces of `removed` parts go back to the object.
 */
export interface FrontEdit {
  label: string;
  /*   */
  axes: [[number, number, number], [number, number, number], [number, number, number]];
  outlines: FrontOutline[];
  /*   */
  removed?: string[];
  /*   */
  locked?: string[];
}
/**
 * `parts` counts those that the operations paint or change.
 */
export interface FrontOps {
  ops: (Set1 | Delete | Paint | Relabel)[];
  parts: number;
}
export interface HitQuestion {
  label: string;
  joint: JointRecord;
}
export interface JointRecord {
  kind: "rotation" | "translation";
  /*   */
  origin: [number, number, number];
  /*   */
  axis: [number, number, number];
  /*   */
  limits: [number, number];
  state: number;
  closed_at: "lower" | "upper";
  /*   */
  stamp?: number | null;
  /*   */
  continuous?: boolean;
  /*   */
  unchecked?: boolean;
}
/**
 * Null for what has none, such as a knob.
 */
export interface InsideAnswer {
  inside: MadeUpInside | null;
}
/**
 * In metres with Z up. A board is a matrix, by columns, that takes the cube from -1 to 1 to its place.
 */
export interface MadeUpInside {
  kind: "door" | "drawer";
  proposed: Sizes;
  moving: number[][];
  fixed: number[][];
}
/**
 * In metres. The first three are the cavity's. A depth or a thickness of 0 means none.
 */
export interface Sizes {
  width: number;
  height: number;
  depth: number;
  thickness: number;
  shelves: number;
}
export interface JointCopyQuestion {
  label: string;
  /*   */
  mirror?: boolean;
}
export interface JointCopies {
  joints: {
    [k: string]: JointRecord;
  };
}
export interface JointHits {
  hits: JointHit[];
}
/**
 * The joint's value at which the part first hits its base, and some points where it does.
 */
export interface JointHit {
  value: number;
  points: [number, number, number][];
}
export interface MoveRequest {
  /**
   * Null for a new scene.
   */
  scene: number | null;
  /**
   * Of a new scene.
   */
  name?: string;
}
export interface BestPhotos {
  is_prepared: boolean;
  /*   */
  photos: Photo[];
  /*   */
  quarter_turns: number;
}
/**
 * `pose` is camera to scan, by rows, in metres with Z up and with OpenCV's axes.
 */
export interface Photo {
  frame: number;
  /*   */
  size: [number, number];
  pose: number[];
  intrinsic: number[];
  bounds: number[];
}
export interface ProposalQuestion {
  wanted:
    FindStructure | Tidy | FindRepeats | FindParts | TakePredictions | TakeFileLabels | CarryOver | FitJoint;
}
/**
 * The floor, the ceiling and each wall.
 */
export interface FindStructure {
  task: "structure";
}
/**
 * Scraps go to their neighbours and borders are smoothed, except for the `locked` labels.
 */
export interface Tidy {
  task: "tidy";
  /*   */
  locked?: string[];
}
/**
 * Other things like one that is painted.
 */
export interface FindRepeats {
  task: "repeats";
  label: string;
}
/**
 * The doors, drawers, lids and panels of an object. With no `label`, of all objects but the `locked`.
 */
export interface FindParts {
  task: "parts";
  /*   */
  label?: string | null;
  /*   */
  locked?: string[];
}
/**
 * What a model has predicted for this scan.
 */
export interface TakePredictions {
  task: "predictions";
}
/**
 * What the scan's own file suggests: its named nodes and their animations, its groups, or its ids.
 */
export interface TakeFileLabels {
  task: "file";
}
/**
 * The alignment with another scan, and its labels, boxes and joints.
 */
export interface CarryOver {
  task: "rescan";
  /**
   * Another scan of the scene.
   */
  source: number;
  /**
   * None, or three or more: a point of the source and the same point here, in metres with Z up.
   */
  pairs?: [[number, number, number], [number, number, number]][];
}
/**
 * The joint of a part that is painted in both scans, in different states.
 */
export interface FitJoint {
  task: "joint";
  label: string;
  /**
   * Another scan of the scene.
   */
  source: number;
  /**
   * None, or three or more: a point of the source and the same point here, in metres with Z up.
   */
  pairs?: [[number, number, number], [number, number, number]][];
}
/**
 * Only those that would change something. `refusal` says why you cannot choose, if you cannot.
 */
export interface FinenessChoices {
  choices: FinenessChoice[];
  most_faces: number;
  refusal: string | null;
}
/**
 * `faces` is an estimate for the whole scan.
 */
export interface FinenessChoice {
  edge: number;
  faces: number;
}
/**
 * No edge stays longer than `edge` metres: in the whole scan, or on a `label`, its parts and its rim.
 */
export interface Fineness {
  edge: number;
  /*   */
  label?: string | null;
}
/**
 * `clicks` are in order, each a face and whether it is wanted. Only faces that have the label `within`
 * are chosen; null means those with none. Each step of `grow` prefers a larger choice, or a smaller.
 */
export interface ClickQuestion {
  clicks: [number, boolean][];
  /*   */
  within?: string | null;
  /*   */
  grow?: number;
}
export interface FitQuestion {
  label: string;
  /*   */
  fit?: "aligned" | "free" | "upright" | null;
}
/**
 * Best first. `panel` is the part's box without its handle.
 */
export interface JointSuggestions {
  suggestions: NamedJoint[];
  panel: BoxRecord;
}
export interface NamedJoint {
  name: string;
  joint: JointRecord;
}
export interface SuggestedRelations {
  relations: SuggestedRelation[];
}
export interface SuggestedRelation {
  kind: string;
  source: string;
  target: string;
}
export interface LatestTrial {
  trial: Trial | null;
}
/**
 * What MuJoCo made of the scan at a revision.
 */
export interface Trial {
  revision: number;
  findings: TrialFinding[];
}
/**
 * `value` is that at which a joint stops, in radians or metres.
 */
export interface TrialFinding {
  kind: "attached" | "blocked" | "drifts";
  label: string;
  text: string;
  value: number | null;
}
export interface UnlabelledPatches {
  patches: UnlabelledPatch[];
}
/**
 * `face` lies near its middle. Sizes are in metres.
 */
export interface UnlabelledPatch {
  area: number;
  face: number;
  radius: number;
}
export interface Facets {
  room_type: string[];
  source: string[];
  licence: string[];
}
export interface PaginatedSceneList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Scene[];
}
export interface Scene {
  id: number;
  project: number;
  name: string;
  number: number | null;
}
export interface SceneRequest {
  project: number;
  name: string;
}
export interface PatchedSceneRequest {
  project?: number;
  name?: string;
}
export interface PaginatedTokenList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Token[];
}
export interface Token {
  id: number;
  name: string;
  created_at: string;
}
export interface TokenRequest {
  name: string;
}
export interface NewToken {
  id: number;
  name: string;
  created_at: string;
  /**
   * Shown only this once.
   */
  token: string;
}
export interface PaginatedWorkList {
  count: number;
  next: string | null;
  previous: string | null;
  results: Work[];
}
/**
 * Matrices by rows: to the capture's world, and to the reference scan's stored mesh.
 */
export interface AlignmentRecord {
  to_capture: number[];
  /*   */
  reference?: string | null;
  /*   */
  to_reference?: number[] | null;
}
/**
 * A line that closes a gap in the drawing.
 */
export interface ClosureRecord {
  step: string;
  /*   */
  start: [number, number];
  /*   */
  end: [number, number];
}
/**
 * Divides a stroke before this bit, so that each side can be picked alone.
 */
export interface CutRecord {
  page: number;
  bit: number;
}
/**
 * A sentence, and the labels that it points at.
 */
export interface DescriptionRecord {
  text: string;
  labels: string[];
}
/**
 * How a step fastens two parts: `count` fittings of a kind, and the places of some or all of them.
 */
export interface FittingRecord {
  step: string;
  a: string;
  b: string;
  kind: string;
  order: number;
  /*   */
  count?: number;
  /*   */
  places?: [number, number, number][];
}
export interface ImportRequest {
  files: string[];
  /**
   * Each file's name with its folders.
   */
  paths?: string[];
  /**
   * Adds the scans to this scene.
   */
  scene?: number;
  /**
   * A manual's.
   */
  category?: string;
  /**
   * A manual's.
   */
  name?: string;
  /**
   * Refuses meshes that come without pages. They would be scans.
   *
   * * `manual` - manual
   */
  kind?: "manual";
  /**
   * Also imports what the project has already.
   */
  again?: boolean;
  /**
   * Divides scans' triangles until no edge is longer, in metres.
   */
  edge?: number;
  room_type?: string;
  source?: string;
  licence?: string;
  notes?: string;
}
/**
 * Typed in place of a door's or a drawer's proposed inside, in metres, whatever the mesh's unit.
 */
export interface InsideRecord {
  /*   */
  off?: boolean;
  /*   */
  width?: number | null;
  /*   */
  height?: number | null;
  /*   */
  depth?: number | null;
  /*   */
  thickness?: number | null;
  /*   */
  shelves?: number | null;
}
export interface KeypointRecord {
  piece: string;
  order: number;
  /*   */
  point?: [number, number, number] | null;
  /*   */
  pixel?: [number, number] | null;
}
/**
 * An object, or with a `parent` a part of that object. The scans of a scene share these.
 */
export interface LabelRecord {
  category: string;
  number: number;
  /*   */
  parent?: string | null;
}
export interface ManualRecords {
  part: PartRecord;
  connection: PairRecord;
  twin: PairRecord;
  size: SizeRecord;
  step: StepRecord;
  skip: SkipRecord;
  piece: PieceRecord;
  join: PairRecord;
  fitting: FittingRecord;
  cut: CutRecord;
  seed: SeedRecord;
  closure: ClosureRecord;
  mask: MaskRecord;
  keypoint: KeypointRecord;
  pose: PoseRecord;
  original: OriginalRecord;
}
/**
 * Its index is its position by `order`.
 */
export interface PartRecord {
  order: number;
  /*   */
  name?: string;
}
/**
 * Two parts that connect, two parts of the same shape, or two pieces that a step joins.
 */
export interface PairRecord {
  a: string;
  b: string;
}
/**
 * The metres in one unit of the stored model. A manual has at most one, whose id is all zeros.
 */
export interface SizeRecord {
  metres_per_unit: number;
  /*   */
  is_guessed?: boolean;
}
export interface StepRecord {
  page: number;
  /*   */
  box: [number, number, number, number];
  order: number;
  /*   */
  split?: string;
}
/**
 * A drawing that someone turned down as a step. It is not proposed again.
 */
export interface SkipRecord {
  page: number;
  /*   */
  box: [number, number, number, number];
}
/**
 * A part or a subassembly in one step. `shape` sums up its faces as they were when last checked.
 */
export interface PieceRecord {
  step: string;
  parts: string[];
  order: number;
  /*   */
  shape?: string;
}
/**
 * The region here is this piece's, or with none, background.
 */
export interface SeedRecord {
  step: string;
  /*   */
  at: [number, number];
  /*   */
  piece?: string | null;
}
/**
 * Only a filled mask follows its strokes.
 */
export interface MaskRecord {
  made: "filled" | "imported" | "painted" | "retouched";
}
export interface OriginalRecord {
  json: string;
}
/**
 * What the array of private faces is painted with.
 */
export interface MarkRecord {
  [k: string]: never;
}
export interface PartFileRequest {
  file: string;
}
/**
 * Typed in place of the defaults, in kilograms, metres, radians and seconds, whatever the mesh's unit.
 */
export interface PhysicsRecord {
  /*   */
  mass?: number | null;
  /*   */
  friction?: number | null;
  /*   */
  joint_damping?: number | null;
  /*   */
  joint_friction?: number | null;
  /*   */
  attached?: boolean | null;
}
export interface PredictionsRequest {
  files: string[];
  /**
   * Each file's name with its folders.
   */
  paths?: string[];
  /**
   * * `score` - score
   * * `propose` - propose
   */
  action: "score" | "propose";
  /**
   * Scores all of it.
   *
   * * `train` - train
   * * `val` - val
   * * `test` - test
   */
  split?: "train" | "val" | "test" | "";
  /*   */
  include_unapproved?: boolean;
}
/**
 * Reads "source kind target". `kind` is the key of one of the project's kinds of relation.
 */
export interface RelationRecord {
  kind: string;
  source: string;
  target: string;
}
export interface ScanRecords {
  label: LabelRecord;
  mark: MarkRecord;
  frame: FrameRecord;
  box: BoxRecord;
  joint: JointRecord;
  traits: TraitsRecord;
  physics: PhysicsRecord;
  inside: InsideRecord;
  attributes: {
    [k: string]: boolean | number | string | string[];
  };
  relation: RelationRecord;
  description: DescriptionRecord;
  alignment: AlignmentRecord;
  source: SourceRecord;
}
/**
 * An object's mobility is "arch", "fixed" or "movable"; a part's is "fixed" or "moving".
 */
export interface TraitsRecord {
  /*   */
  mobility?: string | null;
  /*   */
  base?: string | null;
}
/**
 * What an imported file held beyond the other records, as JSON text, kept for exporting.
 */
export interface SourceRecord {
  json: string;
}
export interface TableRequest {
  file: string;
}
