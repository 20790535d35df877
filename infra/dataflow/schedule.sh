#!/bin/sh
# Build the Flex Template from a pushed image, and have Cloud Scheduler launch it at 02:00 UTC to count yesterday's text.
# ACCOUNT is a service account that may launch Dataflow jobs, act as their worker, and use the bucket.
set -eu
: "${PROJECT:?}" "${REGION:?}" "${BUCKET:?}" "${IMAGE:?}" "${ACCOUNT:?}"
template="gs://$BUCKET/templates/corpusmill.json"

gcloud dataflow flex-template build "$template" --project "$PROJECT" \
    --image "$IMAGE" --sdk-language PYTHON --metadata-file "$(dirname "$0")/metadata.json"

gcloud scheduler jobs create http corpusmill-nightly --project "$PROJECT" --location "$REGION" \
    --schedule "0 2 * * *" --time-zone Etc/UTC --http-method POST \
    --uri "https://dataflow.googleapis.com/v1b3/projects/$PROJECT/locations/$REGION/flexTemplates:launch" \
    --oauth-service-account-email "$ACCOUNT" --headers Content-Type=application/json --message-body "$(cat <<END
{
  "launchParameter": {
    "jobName": "corpusmill-nightly",
    "containerSpecGcsPath": "$template",
    "parameters": {
      "command": "ngrams gs://$BUCKET/text/\${yesterday} -o gs://$BUCKET/nightly/days/\${yesterday} --order 3",
      "sdk_container_image": "$IMAGE"
    },
    "environment": {"tempLocation": "gs://$BUCKET/scratch", "serviceAccountEmail": "$ACCOUNT"}
  }
}
END
)"
