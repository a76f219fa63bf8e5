# Reviews the plan of each pull request, and keeps the review in one comment on it.
# Save it as .github/workflows/tejun-review.yml in the repository that holds your configuration.
#
# It needs the variables TEJUN_URL and TEJUN_REPOSITORY (owner/name of your copy of Tejun's source),
# the secret TEJUN_TOKEN (of a user who may read *), and whatever your state backend needs.
name: Tejun review

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: tejun-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    env:
      TEJUN_URL: ${{ vars.TEJUN_URL }}
    steps:
      - uses: actions/checkout@v5

      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.TEJUN_REPOSITORY }}
          path: .tejun

      - uses: actions/setup-go@v6
        with:
          go-version-file: .tejun/go.mod
          cache-dependency-path: .tejun/go.sum

      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false

      - name: Install tejun and the provider
        run: make -C .tejun install

      - name: Plan
        env:
          TEJUN_TOKEN: ${{ secrets.TEJUN_TOKEN }}
        run: |
          terraform init -input=false
          terraform plan -input=false -out=tfplan
          terraform show -json tfplan > plan.json

      - name: Review
        env:
          TEJUN_TOKEN: ${{ secrets.TEJUN_TOKEN }}
        run: tejun review plan.json --fail-on deleted > review.md

      - name: Publish the review, whether it passed or not
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ -s review.md ]; then
            cat review.md >> "$GITHUB_STEP_SUMMARY"
            gh pr comment "$NUMBER" --body-file review.md --edit-last --create-if-none
          fi
