// What an issue's own mute and a mute rule share: a reason, an expiry and a scope.
import type { Mute, MuteRequest, MuteScope } from 'api-schema';
import { DAY, dateTime, now } from '../lib/format';
import { useFilterValues } from './filters';
import { type Choice, type FormValues, Input, Select } from './form';
import { Time } from './text';

const SCOPES = { cuda: 'CUDA', gpu: 'GPU', test: 'Test', tool: 'Tool', config: 'Config', branch: 'Branch' } as const;
const SCOPE_NAMES = Object.keys(SCOPES) as (keyof MuteScope)[];
const EXPIRIES = [
  ['1', 'In a day'],
  ['7', 'In a week'],
  ['30', 'In 30 days'],
  ['90', 'In 90 days'],
  ['', 'Never'],
] as const;

/** With `mute`, the fields start from its terms. */
export function MuteFields({ mute }: { mute?: Mute }) {
  const known = useFilterValues();
  const expiries: readonly Choice[] = mute?.expires_at
    ? [['as-before', dateTime(mute.expires_at)], ...EXPIRIES]
    : EXPIRIES;
  const initialExpiry = mute ? (mute.expires_at ? 'as-before' : '') : '30';
  return (
    <>
      <Input label="Reason" name="reason" defaultValue={mute?.reason} required />
      <Select label="Expires" name="expires_at" choices={expiries} initial={initialExpiry} />
      <details open={SCOPE_NAMES.some((name) => mute?.scope[name])}>
        <summary>Only in some lanes</summary>
        <div class="field-grid">
          {SCOPE_NAMES.map((name) => (
            <Input
              key={name}
              label={SCOPES[name]}
              name={name}
              placeholder="any"
              defaultValue={mute?.scope[name]}
              suggestions={known?.[name]}
            />
          ))}
        </div>
      </details>
    </>
  );
}

export const readScope = (values: FormValues): MuteScope => values.filled(SCOPE_NAMES);

export function readMute(values: FormValues): MuteRequest {
  const days = Number(values.text('expires_at'));
  return { reason: values.text('reason'), expires_at: days ? now() + days * DAY : null, scope: readScope(values) };
}

/** Gives a function that makes the form's edits to a mute, or nothing if no field was edited. */
export function readMuteEdits(values: FormValues) {
  const edits = values.edited(readMute(values));
  const scopeEdits = values.edited(readScope(values));
  if (!Object.keys({ ...edits, ...scopeEdits }).length) return;
  return ({ reason, expires_at, scope }: Mute): MuteRequest => ({
    reason,
    expires_at,
    ...edits,
    scope: { ...scope, ...scopeEdits },
  });
}

export function MuteTerms({ mute }: { mute: Pick<Mute, 'scope' | 'expires_at'> }) {
  const word = (name: keyof MuteScope) => (name === 'cuda' || name === 'gpu' ? SCOPES[name] : name);
  const scope = SCOPE_NAMES.flatMap((name) => (mute.scope[name] ? `${word(name)} ${mute.scope[name]}` : []));
  return (
    <span>
      {scope.length ? `Only on ${scope.join(', ')}` : 'In every lane'};{' '}
      {mute.expires_at && (mute.expires_at < now() ? 'expired ' : 'expires ')}
      <Time at={mute.expires_at} otherwise="no expiry" />.
    </span>
  );
}
