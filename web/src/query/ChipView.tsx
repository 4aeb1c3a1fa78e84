import { ChevronDown, Funnel, Shapes, Tag, X } from "lucide-preact";
import type { Chip } from "../api/types";
import { hrefWith } from "../app/route";
import { Crop } from "../photo/Thumbnail";
import { classes } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { hueOf, outlinedChips } from "./hues";

const OPERATORS = {
  AND: { join: "and", not: false },
  OR: { join: "or", not: false },
  NOT: { join: "and", not: true },
  "OR NOT": { join: "or", not: true },
} as const;

type Operator = keyof typeof OPERATORS;

const ICONS = { keyword: Tag, cluster: Shapes, filter: Funnel, text: null, group: null, like: null };

interface Props {
  chip: Chip;
  isFirst: boolean;
  onChange: (chip: Chip) => void;
  onEdit: () => void;
  onRemove: () => void;
}

function OperatorSwitch({ chip, isFirst, onChange }: Props) {
  const isOr = chip.join === "or" && !isFirst;
  const operator: Operator = isOr ? (chip.not ? "OR NOT" : "OR") : chip.not ? "NOT" : "AND";
  const choices = isFirst ? ["AND", "NOT"] : Object.keys(OPERATORS);
  return (
    <span class="operator">
      <span aria-hidden="true">{isFirst && !chip.not ? "" : operator}</span>
      <ChevronDown />
      <select
        aria-label={`Operator of ${chip.label}`}
        value={operator}
        onChange={({ currentTarget }) => onChange({ ...chip, ...OPERATORS[currentTarget.value as Operator] })}
      >
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {isFirst && choice === "AND" ? "With" : choice}
          </option>
        ))}
      </select>
    </span>
  );
}

export function ChipView(props: Props) {
  const { chip, onEdit, onRemove } = props;
  const { photo, label } = chip;
  const Icon = ICONS[chip.kind];
  const needsHue =
    outlinedChips.value.length > 1 && outlinedChips.value.some(({ text }) => text === chip.text);
  return (
    <li
      class={classes("chip", chip.not && "negated")}
      style={{ "--hue": needsHue ? hueOf(chip.text) : undefined }}
    >
      <OperatorSwitch {...props} />
      {photo && (
        <a
          href={hrefWith({ photo: photo.id })}
          data-photo={photo.id}
          aria-label={`Open ${photo.name}`}
          title={label}
        >
          <Crop photo={photo} box={chip.box} isTiny />
        </a>
      )}
      {!(photo && chip.kind === "like") && (
        <button type="button" class="label" title={`Edit ${chip.text}`} onClick={onEdit}>
          {Icon && <Icon />}
          <span>{label}</span>
        </button>
      )}
      <IconButton icon={X} label={`Remove ${label}`} onClick={onRemove} />
    </li>
  );
}
